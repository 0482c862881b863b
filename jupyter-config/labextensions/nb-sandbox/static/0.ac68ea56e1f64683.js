"use strict";(self.rspackChunknb_sandbox=self.rspackChunknb_sandbox||[]).push([[0],{2(e,n,t){t.r(n);var s,i,o,r,a,l,c,d,h,u,p,b,f,_=t(3),g=t(4),m=t(5),w=t(6),v=t(7),x=t(8),k=t(9),y=t(10),C=t(11),S=t(12),T=t(13),$=t(14),j=class extends Error{},M=class extends Error{};function P(e){return e instanceof Error?e.message:String(e)}var E=class{constructor(e){this.send=e,this.presence="connecting",this.state=null,this.reports=[],this.listeners=new Set,this.pending=new Map,this.prefix=Math.random().toString(36).slice(2),this.count=0,this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let n={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(e=>e.isOpen),n],this.notify(),e=>{Object.assign(n,e),this.notify()}}dropPlainReports(){this.reports=this.reports.filter(e=>e.isOpen||"plain"!==e.tone)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,n])=>e.includes(n.op)).map(([e])=>e)}watch(e,n=this.watching.sandbox){this.watching={on:e,sandbox:n},"connected"===this.presence&&this.request("watch",this.watching).catch(()=>void 0)}async request(e,n={},t={}){let s=[];for(;;){let i=await this.exchange(e,n,s,t);if(void 0!==i.error)throw new(i.unfinished?M:Error)(i.error);if(!i.question)return i.value;if(!await t.ask?.(i.question))throw new j;s.push(i.question.text)}}receive(e){if("turn"!==e.type){if("state"===e.type)this.takeState(e.state);else if("accepted"===e.type||"reply"===e.type){let n=this.pending.get(e.id);if(!n)return;window.clearTimeout(n.timer),n.isHeldUp=!1,"reply"===e.type&&(this.pending.delete(e.id),n.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if("connected"===this.presence){if(4!==e.protocol){this.presence="mismatch";return}for(let[n,t]of(this.state=e.problem?e:{sandbox:this.state?.sandbox,...e},Object.entries(e.progress)))this.pending.get(n)?.onProgress?.(t)}}takePresence(e){for(let[n,t]of(this.presence="absent"===e&&"gone"===this.presence?"gone":e,this.state=null,this.pending))window.clearTimeout(t.timer),t.resolve({type:"reply",id:n,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),"connected"===e&&this.watch(this.watching.on)}exchange(e,n,t,{sandbox:s,onProgress:i}){let o=`${this.prefix}-${++this.count}`;return"connected"!==this.presence?Promise.resolve({type:"reply",id:o,error:"The kernel is not connected.",unfinished:!0}):new Promise(r=>{let a={op:e,resolve:r,onProgress:i,timer:window.setTimeout(()=>{a.isHeldUp=!0,this.notify()},800),isHeldUp:!1};this.pending.set(o,a),this.send({id:o,op:e,args:n,sandbox:s,agreed:t}),this.notify()})}notify(){for(let e of[...this.listeners])e()}},D=/^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/,N=/(?:[^\s'"]|'[^']*'|"[^"]*")+/g,A=/^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;function I(e){return D.exec(e)?.[0]??""}function q(e){let n="";for(let t of D.exec(e)?.[1]?.match(N)??[]){if(t.startsWith("#"))break;if(!(A.test(n)||n.endsWith(","))&&("bash"===t||"sh"===t))return!0;n=t}return!1}var R=Symbol.for("pv"),W={},L=[],U=/^m(i|n|o|s|text|space)$/,H=Array.isArray,O=L.slice,z=Object.assign;function B(e){e&&e.parentNode&&e.remove()}function F(e,n,t,o,r){var a={type:e,props:n,key:t,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:R,__v:r||++i,__i:-1,__u:0};return!r&&s.vnode&&s.vnode(a),a}function K(e){return e.children}function J(e,n){this.props=e,this.context=n,this.__g=0}function V(e,n){if(null!=n){for(var t;n<e.__k.length;n++)if((t=e.__k[n])&&t.__e)return t.__e;if("function"!=typeof e.type||e.props.__P)return null}return e.__&&V(e.__,e.__i+1)}function G(e){(8&e.__g||(e.__g|=8,o.push(e),a++))&&r==s.debounceRendering||((r=s.debounceRendering)||queueMicrotask)(Y)}function Y(){try{for(var e,n,t,i,c,d,h,u=1;o.length;)if(s.__k&&s.__k(),o.length>u&&o.sort(l),e=o.shift(),u=o.length,e&&8&e.__g&&(c=e.__P)&&(i=(n=e.__v).__e,d=[],h=[],(t=z({constructor:R},n)).__v=n.__v+1,s.vnode&&s.vnode(t),ee(c,t,n,e.__n,c.namespaceURI,32&n.__u?[i]:null,d,i||V(n),32&n.__u,h),t.__v=n.__v,t.__.__k[t.__i]=t,et(d,t,h),n.__=n.__e=null,t.__e!=i))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(e){return e&&(t.__e=e.__e)})}finally{(a=o.length)&&(r||queueMicrotask)(Y)}}function Q(e,n,t,s,i,o,r,a,l,c,d){var h,u,p,b,f,_,g,m=s.__k||L;for(H(n)||(n=[n]),l=function(e,n,t,s,i){var o,r,a,l,c,d,h,u,p,b=t.length,f=b,_=0,g=0,m=e.__k=Array(i);for(o=0;o<i;o++)null!=(r=n[o])&&"boolean"!=typeof r&&"function"!=typeof r?("object"!=typeof r||r.constructor===String?r=m[o]=F(null,r):H(r)?r=m[o]=F(K,{children:r}):r.constructor===R&&r.__b?r=m[o]=F(r.type,r.props,r.key,r.ref,r.__v):m[o]=r,l=o+_,r.__=e,r.__b=e.__b+1,a=null,~(c=r.__i=function(e,n,t,s){var i,o=e.key,r=e.type,a=n[t],l=a&&!(2&a.__u);if(null===a&&null==o||l&&o==a.key&&r==a.type)return t;if(s>+!!l){for(i=t-1;i>=0;i--)if((a=n[i])&&!(2&a.__u)&&o==a.key&&r==a.type)return i;for(i=t+1;i<n.length;i++)if((a=n[i])&&!(2&a.__u)&&o==a.key&&r==a.type)return i}return -1}(r,t,l,f))&&(f--,(a=t[c])&&(a.__u|=2)),a&&a.__v?(r.__u|=16,c==l-1?_--:c==l+1?_++:c!=l&&(c>l?_--:_++,g=1)):(~c||(i>b?_--:i<b&&_++),"function"!=typeof r.type&&(r.__u|=4))):m[o]=null;if(g){for(d=[],h=[],o=0;o<i;o++)if((r=m[o])&&16&r.__u){for(_=0,u=d.length;_<u;)d[p=_+u>>1]<r.__i?_=p+1:u=p;d[_]=r.__i,h[o]=_+1}for(_=d.length;o--;)h[o]&&(h[o]==_?_--:m[o].__u|=4)}if(f)for(o=0;o<b;o++)(a=t[o])&&!(2&a.__u)&&(a.__e==s&&(s=V(a)),ei(a,a));return s}(t,n,m,l,_=n.length),h=0;h<_;h++)null!=(p=t.__k[h])&&(u=~p.__i&&m[p.__i]||W,p.__i=h,g=ee(e,p,u,i,o,r,a,l,c,d),b=p.__e,(u.ref!=p.ref||8&u.__u)&&(u.ref&&es(u.ref,null,p,u),p.ref&&d.push(p.ref,p.__c||b,p)),f=f||b,!(4&p.__u)||p.__v&&l&&l==u.__e&&"function"==typeof p.type?"function"==typeof p.type&&void 0!==g?l=g:b&&(l=b.nextSibling):l=function e(n,t,s,i){var o,r,a,l,c;if("function"==typeof n.type){if(n.props.__P)return t;if(o=n.__k)for(r=0;r<o.length;r++)(a=o[r])&&(a.__=n,t=e(a,t,s,!1));return t}for(t&&!t.parentNode&&(t=V(n))&&!t.parentNode&&(t=null),l=n.__e,c=t;c&&8==c.nodeType;)c=c.nextSibling;for(l!=c&&(!i&&s.moveBefore&&l.parentNode?s.moveBefore(l,t):s.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&8==t.nodeType&&!t.data.startsWith("$s"););return t}(p,l,e,!u.__v),u.__&&(u.__=u.__e=null),p.__u&=-21);return t.__e=f,l}function X(e,n,t){null==t&&(t=""),"-"==n[0]?e.setProperty(n,t):e[n]=t}function Z(e,n,t,i,o){var r,a,l;if("style"==n)if("string"==typeof t)e.style.cssText=t;else{if("string"==typeof i&&(e.style.cssText=i=""),i)for(n in i)t&&n in t||X(e.style,n);if(t)for(n in t)i&&t[n]===i[n]||X(e.style,n,t[n])}else if("o"==n[0]&&"n"==n[1]){"function"!=typeof t&&(t=null),(e.__e||(e.__e={}))[n]=t,t&&"function"==typeof i||(a=u[n]||(u[n]=(l=n,function(e){var n=this.__e;if(n){if(n=n[l],null==e[c])e[c]=h++;else if(e[c]<this.__a[l])return;return n(s.event?s.event(e):e)}})),(e.__a||(e.__a={}))[n]=h,r=n!=(n=n.replace(d,"$1")),(n=n.slice(2))[0]<"a"&&(n=n.toLowerCase()),t?e.addEventListener(n,a,r):e.removeEventListener(n,a,r))}else{if("http://www.w3.org/2000/svg"==o)n=n.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if("width"!=n&&"height"!=n&&"href"!=n&&"list"!=n&&"form"!=n&&"tabIndex"!=n&&"download"!=n&&"rowSpan"!=n&&"colSpan"!=n&&"role"!=n&&"popover"!=n&&n in e)try{return void(e[n]=null==t?"":t)}catch(e){}if("function"==typeof t)return;null==t||!1===t&&"-"!=n[4]?e.removeAttribute(n):e.setAttribute(n,"popover"==n&&1==t?"":t)}}function ee(e,n,t,i,o,r,a,l,c,d){var h,u,p,b,f,_,g,m,w,v,x,k,y,C,S,T,$,j,M=n.type;if(n.constructor!==R)return null;128&t.__u&&(c=32&t.__u,h=t.__c.__z)&&(n.__u|=c,u=r=[],8==h.nodeType?l=en(h,r):r.push(h),l=r[0]||l),(h=s.__b)&&h(n);e:if("function"==typeof M){p=a.length;try{if(m=n.props,w=(h=M.prototype)&&h.render,v=(h=M.contextType)&&i[h.__c],x=h?v?v.props.value:h.__:i,(b=t.__c)?(n.__c=b,2&b.__g&&(b.__g|=1)):(w?n.__c=b=new M(m,x):(n.__c=b=new J(m,x),b.constructor=M,b.render=eo),v&&v.sub(b),b.state||(b.state={}),b.__n=i,b.__g|=8,b.__h=[],b.__k=[]),w&&(b.__s||(b.__s=b.state),M.getDerivedStateFromProps&&(b.__s==b.state&&(b.__s=z({},b.__s)),z(b.__s,M.getDerivedStateFromProps(m,b.__s)))),f=b.props,_=b.state,b.__v=n,t.__c){if(m!==f&&w&&!M.getDerivedStateFromProps&&b.componentWillReceiveProps&&b.componentWillReceiveProps(m,x),n.__v==t.__v&&!(8&b.__g)||!(4&b.__g)&&b.shouldComponentUpdate&&!1===b.shouldComponentUpdate(m,b.__s,x)){n.__v!=t.__v&&(b.props=m,b.state=b.__s,b.__g&=-9),n.__e=t.__e,n.__k=t.__k,n.__k.some(function(e){e&&(e.__=n)}),L.push.apply(b.__h,b.__k),b.__k=[],b.__h.length&&a.push(b),l=V(t);break e}b.componentWillUpdate&&b.componentWillUpdate(m,b.__s,x),w&&b.componentDidUpdate&&b.__h.push(function(){b.componentDidUpdate(f,_,g)})}else w&&!M.getDerivedStateFromProps&&b.componentWillMount&&b.componentWillMount(),w&&b.componentDidMount&&b.__h.push(b.componentDidMount);b.context=x,b.props=m,b.__P=e,b.__g&=-5,k=s.__r,y=w?1:25;do b.__g&=-9,k&&k(n),h=b.render(b.props,b.state=b.__s,b.context);while(8&b.__g&&--y);w&&(L.push.apply(b.__h,b.__k),b.__k=[]),b.state=b.__s,b.getChildContext&&(i=z({},i,b.getChildContext())),w&&t.__c&&b.getSnapshotBeforeUpdate&&(g=b.getSnapshotBeforeUpdate(f,_)),C=h&&h.type===K&&null==h.key?h.props.children:h,m.__P&&(h=l,o=(e=m.__P).namespaceURI,c=r=null,t.props&&t.props.__P!=e&&(t.__k.some(function(e){e&&ei(e,e)}),t.__k=null),l=t.__k&&V(t,0)),l=Q(e,C,n,t,i,o,r,a,l,c,d),m.__P&&(n.__e=null,l=h),n.__u&=-161,u&&u.some(B),b.__h.length&&a.push(b),1&b.__g&&(b.__g&=-4)}catch(e){if(a.length=p,n.__v=null,c||r)if(e&&e.then){if(n.__u|=128|c,r){for(~($=r.indexOf(l||void 0))||($=r.length);(j=r[$-1])&&8==j.nodeType;)$--;for(;$<r.length;$++)if(j=r[$])if(r[$]=null,S){if(j==T)break}else{if(8!=j.nodeType)break;j.data.startsWith("$s")&&(T=en(S=j))}}if(!S){for(;l&&8==l.nodeType&&l.nextSibling;)l=l.nextSibling;S=l}(h=en(S=n.__c.__z||(n.__c.__z=S)))?(n.__e=S,l=h):n.__e=l,l=l&&l.nextSibling}else r&&r.some(B);else n.__e=t.__e;n.__k||(n.__k=t.__k||[]),n.__k.some(function(e){e&&(e.__=n)}),e&&e.then||function e(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(e))}(n),(h=t.__c)&&h.__v!=n&&((n.__c=h).__v=n),s.__e(e,n,t)}}else l=n.__e=function(e,n,t,i,o,r,a,l,c,d){var h,u,p,b,f,_,g,m,w=t.props||W,v=n.props,x=n.type;if("svg"==x?o="http://www.w3.org/2000/svg":"math"==x?o="http://www.w3.org/1998/Math/MathML":o||(o="http://www.w3.org/1999/xhtml"),r){for(h=0;h<r.length;h++)if((f=r[h])&&(x?f.localName==x:3==f.nodeType)){e=f,r[h]=null;break}}if(!e){if(m=d.ownerDocument||document,!x)return m.createTextNode(v);e=m.createElementNS(o,x,v.is?v:d),l&&(s.__m&&s.__m(n,r),l=!1),r=null}if(x){if(d="template"==x&&e.content||e,r="textarea"==x&&null!=v.defaultValue?null:r&&O.call(d.childNodes),!l&&r)for(w={},h=0;h<e.attributes.length;h++)w[(f=e.attributes[h]).name]=f.value;for(h in w)f=w[h],"dangerouslySetInnerHTML"==h?p=f:"children"==h||h in v||"value"==h&&"defaultValue"in v||"checked"==h&&"defaultChecked"in v||Z(e,h,null,f,o);for(h in v)f=v[h],"children"==h?b=f:"dangerouslySetInnerHTML"==h?u=f:"value"==h?_=f:"checked"==h?g=f:l&&"function"!=typeof f||w[h]===f||Z(e,h,f,w[h],o);u?(l||p&&(u.__html==p.__html||u.__html==e.innerHTML)||(e.innerHTML=u.__html),n.__k=[]):(p&&(e.textContent=""),("foreignObject"==x||"http://www.w3.org/1998/Math/MathML"==o&&U.test(x))&&(o="http://www.w3.org/1999/xhtml"),Q(d,b,n,t,i,o,r,a,r?r[0]:t.__k&&V(t,0),l,c),r&&r.some(B)),l&&"textarea"!=x||(h="value","progress"==x&&null==_?e.removeAttribute(h):null==_||_===e[h]&&("progress"!=x||_)||Z(e,h,_,w[h],o),h="checked",null!=g&&g!=e[h]&&Z(e,h,g,w[h],o))}else w===v||l&&e.data==v||(e.data=v);return e}(t.__e,n,t,i,o,r,a,c,d,e);return(h=s.diffed)&&h(n),l}function en(e,n){if(e&&8==e.nodeType&&e.data.startsWith("$s"))for(var t=1;e=e.nextSibling;){if(8==e.nodeType){if(e.data.startsWith("$s"))t++;else if(e.data.startsWith("/$s")&&!--t)return e}n&&n.push(e)}}function et(e,n,t){for(var i=0;i<t.length;)es(t[i++],t[i++],t[i++]);s.__c&&s.__c(n,e),e.some(function(n){try{e=n.__h,n.__h=[],e.some(function(e){e.call(n)})}catch(e){s.__e(e,n.__v)}})}function es(e,n,t,i){try{"function"==typeof e?n?n.__x=e(n)||1:i&&(i=i.__c||i.__e)&&(n=i.__x)&&(i.__x=null,"function"==typeof n?n():e(null)):e.current=n}catch(e){s.__e(e,t)}}function ei(e,n,t){var i,o,r,a;if(s.unmount&&s.unmount(e),(i=e.ref)&&(!i.current||i.current==e.__e)&&es(i,null,n,e),i=e.__c){if(i.componentWillUnmount)try{i.componentWillUnmount()}catch(e){s.__e(e,n)}i.__P=i.__n=null}if(i=e.__k)for(a=0;a<i.length;a++)i[a]&&ei(i[a],n,"function"!=typeof e.type||t&&!e.props.__P);t||((i=e.__c)&&(i=i.__z)&&(o=en(i,r=[]))&&(i==e.__e&&r.some(B),B(o),B(i)),B(e.__e)),e.__e=e.__c=e.__=null}function eo(e,n,t){return this.constructor(e,t)}function er(e,n){var t,i,o,r;s.__&&s.__(e,n),9==n.nodeType&&(n=n.documentElement),i=(t=e&&32&e.__u)?null:n.__k,n.__k=F(K,{children:[e]}),o=[],r=[],ee(n,n.__k,i||W,W,n.namespaceURI,i?null:n.firstChild?O.call(n.childNodes):null,o,i?i.__e:n.firstChild,t,r),et(o,n.__k,r),n.__k.props.children=null}s={__e:function(e,n,t,s){for(var i,o,r;n=n.__;)if((i=n.__c)&&(n=i.__v)&&!(1&i.__g)){i.__g|=4;try{if((r=(o=i.constructor)&&o.getDerivedStateFromError)&&i.setState(o.getDerivedStateFromError(e)),i.componentDidCatch&&(i.componentDidCatch(e,s||{}),r=1),r&&8&i.__g)return void(i.__g|=2)}catch(n){e=n}}throw a=0,e}},i=0,J.prototype.setState=function(e,n){var t=this.__s;t&&t!=this.state||(t=this.__s=z({},this.state)),"function"==typeof e&&(e=e(z({},t),this.props)),e&&(z(t,e),this.__v&&(n&&this.__k.push(n),G(this)))},J.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),G(this))},J.prototype.render=K,o=[],a=0,l=function(e,n){return e.__v.__b-n.__v.__b},c=Symbol(),d=/(PointerCapture)$|Capture$/i,h=0,u={};var ea=Object.is,el=0,ec=[],ed=[],eh=s,eu=eh.__r,ep=eh.diffed,eb=eh.__c,ef=eh.unmount;function e_(e){var n=p++;eh.__h&&eh.__h(b,n,el||e),el=0;var t=b.__H||(b.__H={__:[],__h:[]});return t.__[n]||(t.__[n]={})}function eg(e){return el=1,em(eM,e)}function em(e,n,t){var s,i=e_(2);return i.t=e,i.__c||(i.__=[t?t(n):eM(void 0,n),function(e){var n=(i.__N||i.__)[0],t=i.t(n,e);ea(n,t)||(i.__N=[t,i.__[1]],i.__c.setState({}))}],i.__c=b,b.__f||(b.__f=!0,b.shouldComponentUpdate=(s=b.shouldComponentUpdate,function(e,n,t){var i=this.__H;if(!i)return!0;var o=!1,r=this.props!=e;if(i.__.some(function(e){e.__N&&(o=!0,ea(e.__[0],e.__N[0])||(r=!0))}),s){var a=s.call(this,e,n,t);return o?a||r:a}return!o||r}))),i.__}function ew(e,n){var t=e_(3);!eh.__s&&ej(t.__H,n)&&(t.__P=!0,t.__=e,t.u=n,b.__H.__h.push(t))}function ev(e,n){var t=e_(4);!eh.__s&&ej(t.__H,n)&&(t.__P=!1,t.__=e,t.u=n,b.__h.push(t))}function ex(e){var n,t,s;return el=5,n=function(){return{current:e}},t=[],ej((s=e_(7)).__H,t)&&(s.__=n(),s.__H=t),s.__}function ek(e){for(var n,t=[];n=ed.shift();)try{eT(n)}catch(s){e?eh.__e(s,{__:(n=n.__P)&&n.__v}):(n.__c=function(){throw s},t.push(n))}ed=t}function ey(){var e;do for(ek(1);e=ec.shift();){var n=e.__H;if(e.__P&&n)try{n.__h.some(eT),n.__h.some(e$),n.__h=[]}catch(t){n.__h=[],eh.__e(t,e.__v)}}while(ed.length)}eh.__k=ek,eh.__r=function(e){eu&&eu(e);var n=e.__c,t=n.__H;t&&(b==n?n.__h=[]:(t.__h.some(eT),t.__h.some(e$)),t.__h=[],t.__.some(function(e){e.__N&&(e.__=e.__N),e.u=e.__N=void 0})),b=n,p=0},eh.diffed=function(e){ep&&ep(e);var n=e.__c;n&&n.__H&&(n.__H.__h.length&&eS(ec.push(n)),n.__H.__.some(function(e){e.u&&(e.__H=e.u)})),b=null},eh.__c=function(e,n){n.some(function(e){try{e.__h.some(eT),e.__h=e.__h.filter(function(e){return!e.__||e$(e)})}catch(n){e.__h=[function(){throw n}]}}),eb&&eb(e,n)},eh.unmount=function(e){ef&&ef(e);var n,t,s=e.__c;s&&s.__H&&(s.__H.__.some(function(s){try{if(s.__P&&s.__c){if(void 0===t){for(t=e.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}s.__P=t,eS(ed.push(s))}else eT(s)}catch(e){n=e}}),s.__H=void 0,n&&eh.__e(n,s.__v))};var eC="function"==typeof requestAnimationFrame;function eS(e){1!=e&&f==eh.requestAnimationFrame||((f=eh.requestAnimationFrame)||function(e){var n=function(){clearTimeout(t),eC&&cancelAnimationFrame(s),setTimeout(e)},t=setTimeout(n,35),s=eC&&requestAnimationFrame(n)})(ey)}function eT(e){var n=e.__c;"function"==typeof n&&(e.__c=void 0,n())}function e$(e){e.__c=e.__()}function ej(e,n){return!e||e.length!=n.length||n.some(function(n,t){return!ea(n,e[t])})}function eM(e,n){return"function"==typeof n?n(e):n}function eP(e){return String(e<10?Math.round(10*e)/10:Math.round(e))}function eE(e){let[n,t]=[e,"B"];for(let e of["kB","MB","GB","TB"]){if(n<1e3)break;[n,t]=[n/1024,e]}return`${eP(n)} ${t}`}function eD(e){return e>0&&e<.9995?`${Math.round(1e3*e)} ms`:`${eP(e)} s`}function eN(e){return new Date(1e3*e).toLocaleTimeString([],{hourCycle:"h23"})}function eA(e,n,t=`${n}s`){return`${e.toLocaleString("en")} ${1===e?n:t}`}var eI=new Set,eq=-400,eR=!1;function eW(e){(e instanceof KeyboardEvent?e.repeat:e.detail>1)?eR&&(e.preventDefault(),e.stopImmediatePropagation()):eR=!1}for(let e of["keydown","mousedown","click","dblclick"])window.addEventListener(e,eW,{capture:!0});function eL(){for(let e of([eq,eR]=[performance.now(),!0],[...eI]))e()}var eU=Symbol.for("pv"),eH=0;function eO(e,n,t,i,o,r){n||(n={});var a,l,c=n;if("ref"in c&&"function"!=typeof e)for(l in c={},n)"ref"==l?a=n[l]:c[l]=n[l];var d={type:e,props:c,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:eU,__v:--eH,__i:-1,__u:0};return(o||r)&&(d.__source=o,d.__self=r),s.vnode&&s.vnode(d),d}var ez="The sandbox is not running. A cell, or Start, starts it.";function eB({children:e}){return eO("div",{class:"nbs-empty",children:e})}function eF({kind:e,onClick:n,means:t,instant:s,...i}){return eO("button",{class:`nbs-button nbs-${e??"plain"}`,...function({onClick:e,means:n="",instant:t=!1}){let[,s]=em(e=>e+1,0),i=()=>s(void 0),o=ex({means:n,since:performance.now(),isBusy:!1}).current;o.means!==n&&([o.means,o.since]=[n,performance.now()]);let r=()=>t?0:Math.max(o.since,eq)+400-performance.now(),a=r();return ev(()=>{let e=a>0?window.setTimeout(i,Math.ceil(a)):void 0;return eI.add(i),()=>{window.clearTimeout(e),eI.delete(i)}}),{type:"button","aria-disabled":o.isBusy||a>0,onClick:async n=>{if(t)return eR=!0,void e();if(!(n.detail>1||o.isBusy||r()>0)){o.isBusy=!0,eL();try{await e()}finally{[o.isBusy,o.since]=[!1,performance.now()],i()}}}}}({onClick:n,means:t,instant:s}),...i})}function eK(e){return eO("input",{type:"text","aria-label":e.name,placeholder:e.hint??e.name,spellcheck:!1,value:e.value,onInput:n=>e.onInput(n.currentTarget.value),onKeyDown:({key:e,isComposing:n,currentTarget:t})=>{"Enter"!==e||n||t.nextElementSibling.click()}})}function eJ({text:e}){let n=[...e];return eO("span",{class:"nbs-name nbs-code",title:e,children:[eO("span",{children:n.slice(0,-14).join("")}),eO("span",{children:n.slice(-14).join("")})]})}function eV({good:e,children:n}){return eO("span",{class:`nbs-badge nbs-${e?"on":"bad"}`,children:n})}function eG(e){if(!e.rows.length)return eO(eB,{children:e.empty});let n=Object.values(e.columns).map(e=>e.replace(/\w+/g,"nbs-$&"));return eO("table",{children:[eO("thead",{children:eO("tr",{children:Object.keys(e.columns).map((e,t)=>eO("th",{class:n[t],children:e}))})}),eO("tbody",{children:e.rows.map(e=>eO("tr",{children:e.map((e,t)=>eO("td",{class:n[t],children:e}))}))})]})}var eY=class extends g.Dialog{get yeses(){return[...this.node.querySelectorAll(".jp-mod-accept")]}resolve(e){e&&this.yeses[0]?.hasAttribute("aria-disabled")||(eL(),super.resolve(e))}onAfterAttach(e){for(let n of(super.onAfterAttach(e),this.yeses))n.setAttribute("aria-disabled","true"),window.setTimeout(()=>n.removeAttribute("aria-disabled"),400)}};async function eQ({text:e,verb:n},t="Cancel"){return await eX(e,[g.Dialog.warnButton({label:n})],t)===0}async function eX(e,n,t){let s=new C.Widget;for(let n of(s.addClass("nbs-question"),e.split("\n"))){let e=n.startsWith(" ")?"nbs-named":"",t=`${n.trimStart()}
`;s.node.append(Object.assign(document.createElement("div"),{className:e,textContent:t}))}let i=new eY({title:"nb-sandbox asks",body:s,buttons:[g.Dialog.cancelButton({label:t}),...n],defaultButton:0});i.addClass("nbs-dialog");let{button:o}=await i.launch();return o.accept?n.findIndex(e=>e.label===o.label):-1}var eZ=new WeakMap,{execute:e0}=y.CodeCell;function e1(e,n){for(let t of(eZ.get(e)===n&&eZ.delete(e),n.waiting.splice(0)))t()}y.CodeCell.execute=async(e,n,...t)=>{let s=eZ.get(n);if(s?.isDue&&s.cell===e)e1(n,s);else if(s){let n=e.model.sharedModel.getSource();if(e.model.executionState="running",await new Promise(e=>s.waiting.push(e)),e.isDisposed||(e.model.executionState="idle",s.isDropped||e.model.sharedModel.getSource()===n||(s.isDropped=!0,g.Notification.warning("A cell was edited while it waited, so it and the cells behind it were not run.",{autoClose:8e3})),s.isDropped))return}return e0(e,n,...t)};var e2=e=>g.Notification.warning(P(e),{autoClose:8e3});function e3({model:e,run:n}){let t=n?.running&&n.clock;if(!t)return eO(K,{children:"sandbox"});let s=Math.max(t.limit,60),i={cell:n.id,call:t.number,seconds:s};return eO(K,{children:["sandbox \xb7 ",function({elapsed:e,limit:n}){return`${Math.floor(e)} s${n?` of ${eD(n)}`:""}`}(t),n.canExtend&&t.limit>0&&eO(eF,{class:"",title:"Give this run more time","aria-label":`Give this cell ${eD(s)} more`,means:`${t.number} ${t.limit}`,onClick:()=>e.link.request("more_time",i).catch(e2),children:["+",eD(s)]})]})}function e6(e){let{question:n,running:t}=e.run;return n?eO(e8,{...e},n.key):t?null:eO(e4,{...e})}function e8({model:e,run:n}){let t=t=>e.link.request("answer",{cell:n.id,key:n.question?.key,agrees:t}).catch(e2);return eO(K,{children:[eO("div",{class:"nbs-question",role:"alert",children:["nb-sandbox asks: ",n.question?.text]}),eO(eF,{class:"jp-mod-styled jp-mod-reject",onClick:()=>t(!1),children:"Refuse"}),eO(eF,{class:"jp-mod-styled jp-mod-warn",onClick:()=>t(!0),children:"Allow"})]})}function e4({model:e,cell:n,run:t}){let[s,i]=eg(null),[o,r]=eg({text:"",hasFailed:!1}),{content:a,sessionContext:l}=e.panel,c=n.model.sharedModel,d=async()=>{a.deselectAll(),a.activeCellIndex=a.widgets.indexOf(n),a.activeCell===n&&await v.NotebookActions.run(a,l)},h=s??t.offers;return h.length||o.text?eO(K,{children:[h.map(({key:o,label:a,reruns:h})=>eO(eF,{class:"jp-mod-styled jp-mod-accept",onClick:()=>s||(async(s,o)=>{i(t.offers),r({text:"",hasFailed:!1});try{await async function(e,n,t,s){if(eZ.has(e))throw Error("Another cell's button is working. Wait for it.");let i={cell:n,isDue:!1,isDropped:!1,waiting:[]};eZ.set(e,i);try{i.isDue=await t()}catch(n){throw i.isDropped=n instanceof M,e1(e,i),n}(i.isDue?s():Promise.resolve()).finally(()=>e1(e,i))}(l,n,()=>(async(s,i)=>{let o=I(c.getSource()),a={cell:t.id,key:s,header:o},l=await e.link.request("take_offer",a,{ask:eQ});if(n.isDisposed)return!1;let d=I(c.getSource());return i&&(d||!e.needsHeader)?(l.text&&g.Notification.info(l.text,{autoClose:8e3}),d===o&&l.header!==o&&c.updateSource(0,d.length,l.header),!0):(r({text:l.text,hasFailed:!1}),!1)})(s,o),d)}catch(e){e instanceof j||r({text:P(e),hasFailed:!0})}finally{i(null)}})(o,h),children:h?`${a} and run again`:a},o)),eO("span",{role:"status",class:o.hasFailed?"nbs-failed":"",children:s?"Working…":o.text})]}):null}var e5="nb_sandbox_mark";function e9(e){void 0!==e.getMetadata(e5)&&e.deleteMetadata(e5)}var e7=class{constructor(e){this.model=e,this.decorations=new WeakMap,this.followed=new WeakSet,this.isDue=!1;let{panel:n,link:t}=e,s=()=>this.drawSoon(),i=(t,{notebook:i,cell:o})=>{if(i===n.content&&o instanceof y.CodeCell)for(let t of((async function(e,n){let t=n.outputArea.future,s=e.hasSandboxedKernel,i=await t?.done.catch(()=>void 0);if(!i||n.isDisposed||n.outputArea.future!==t)return;let{payload:o=[],execution_count:r}=i.content;(s||o.some(({source:e})=>"nb-sandbox"===e))&&r&&r===n.model.executionCount&&e.choice.stamp?n.model.setMetadata(e5,`${e.choice.stamp}:${r}`):e9(n.model)})(e,o).then(s),o.outputArea.widgets.filter(ne)))t.dispose(),n.sessionContext.session?.kernel?.removeInputGuard()},o=t.subscribe(s);e.onChoice=s,v.NotebookActions.executed.connect(i),n.content.cellInViewportChanged.connect(s),n.context.model.cells.changed.connect(s),n.disposed.connect(()=>{o(),v.NotebookActions.executed.disconnect(i)})}drawSoon(){this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.model.panel.isDisposed||this.draw()}))}draw(){let{panel:e,link:n,choice:t}=this.model,s=new Map(n.state?.cells.map(e=>[e.id,e]));for(let n of e.content.widgets){if(!(n instanceof y.CodeCell))continue;this.follow(n);let e=s.get(n.model.id),i=!!e?.running||function(e,n){let[t,s]=String(e.getMetadata(e5)).split(":");return t===n&&s===String(e.executionCount)}(n.model,t.stamp);!n.isPlaceholder()&&(i||this.decorations.has(n))&&this.decorate(n,i,i?e:void 0)}}follow(e){if(this.followed.has(e))return;this.followed.add(e);let{model:n}=e;n.metadataChanged.connect(()=>this.drawSoon()),n.stateChanged.connect((e,{name:t,newValue:s})=>{"executionCount"===t&&(null===s&&e9(n),this.drawSoon())})}decorate(e,n,t){let s=this.decorations.get(e)??this.attach(e),{mark:i,bar:o}=s;e.toggleClass("nbs-sandboxed",n),i.hidden=!n;let r=JSON.stringify(t??null);s.drawn!==r&&(s.drawn=r,er(eO(e3,{model:this.model,run:t}),i),er(t?eO(e6,{model:this.model,cell:e,run:t}):null,o.node),t?.question&&t.question.key!==s.asked&&(s.asked=t.question.key,this.model.panel.content.scrollToCell(e,"end")))}attach(e){let n=document.createElement("span");n.className="nbs-cell-mark",n.title="This cell's output came from a sandbox",e.inputArea?.parent?.node.append(n);let t=new C.Widget;t.addClass("nbs-offers"),e.layout.addWidget(t);let s={mark:n,bar:t,drawn:""};return this.decorations.set(e,s),s}};function ne(e){return e.hasClass("jp-OutputArea-stdin-item")}var nn=new $.LabIcon({name:"nb-sandbox:icon",svgstr:'<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>'}),nt="nb-sandbox";function ns(e,n=""){return e.specs?.kernelspecs[n.toLowerCase()]?.metadata?.nb_sandbox!==void 0}var ni=class{constructor(e,n){this.panel=e,this.onChange=n,this.stamp="",this.badge=new C.Widget,this.asked=0;let{context:t,sessionContext:s}=e;this.badge.addClass("nbs-badge"),this.badge.node.title="This notebook runs only in a sandbox, until you choose another kernel",this.badge.node.append(nn.element({tag:"span"}),"Sandboxed"),this.badge.hide();let i=()=>void this.refresh().catch(console.warn);t.pathChanged.connect(i),s.kernelChanged.connect(i),t.ready.then(()=>{e.isDisposed||(e.toolbar.insertAfter("spacer","nb-sandbox-badge",this.badge),i())});let o=s.changeKernel.bind(s);s.changeKernel=(e={})=>this.changeKernel(e,o)}async refresh(){let e=++this.asked,n=await (await this.request("GET")).json();e!==this.asked||this.panel.isDisposed||(this.isSandboxed=n.sandboxed,this.stamp=n.stamp,this.badge.setHidden(!n.sandboxed),this.onChange())}async changeKernel(e,n){let{context:t,sessionContext:s,title:i}=this.panel,{specsManager:o,kernelManager:r}=s,a=[...r?.running()??[]],l=a.find(({id:n})=>n===e.id)?.name??e.name;if(await this.refresh().catch(console.warn),!this.isSandboxed||ns(o,l))return n(e);let c=o.specs?.kernelspecs[l??""]?.display_name??"that kernel",d=`Take ${i.label} out of the sandbox?
In ${c}, its cells run on this machine with all of your access, and script that is saved in its file can run when it is next opened.`;if(!await eQ({text:d,verb:"Leave the sandbox"},"Stay in the sandbox"))return s.session?.kernel??n({name:nt});t.model.deleteMetadata("kernelspec");try{await this.request("DELETE")}catch(e){return await (0,g.showErrorMessage)("It is still sandboxed",P(e)),s.session?.kernel??null}s.kernelPreference={...s.kernelPreference,name:l};let h=await n(e);return await h?.spec,t.contentsModel?.writable&&t.save(),h}async request(e){let{context:n,sessionContext:t}=this.panel,s=t.sessionManager.serverSettings??T.ServerConnection.makeSettings(),i=S.URLExt.encodeParts(n.localPath),o=S.URLExt.join(s.baseUrl,"nb-sandbox/notebooks",i),r=await T.ServerConnection.makeRequest(o,{method:e},s);if(!r.ok)throw await T.ServerConnection.ResponseError.create(r);return r}},no=/^(?:files|notebooks|tree|(?:lab|doc)\/(?:workspaces\/[^/]+\/)?tree)\/([^?#]+\.ipynb)(?:[?#]|$)/,nr="on"===S.PageConfig.getOption("nbSandboxRelay"),na=class{constructor(){this.link=new E(e=>this.socket?.send(JSON.stringify(e))),this.socket=null,this.kernel=null,this.retry=0}follow(e){e&&e===this.kernel||(this.kernel?.statusChanged.disconnect(this.onStatus,this),this.close(),this.link.receive({type:"connected"===this.link.presence?"gone":"absent"}),this.kernel=e,e?.statusChanged.connect(this.onStatus,this),this.open())}dispose(){this.follow(null)}onStatus(e,n){["restarting","autorestarting","dead"].includes(n)&&"connected"===this.link.presence&&this.lose(0)}lose(e=2e3){this.close(),"connected"===this.link.presence&&this.link.receive({type:"gone"}),this.retry=window.setTimeout(()=>this.open(),e)}open(){let e=this.kernel;if(!e||e.isDisposed||"dead"===e.status)return;let n=e.serverSettings,t=n.appendToken&&n.token,s=S.URLExt.join(n.wsUrl,"nb-sandbox/kernels",e.id);this.socket=new n.WebSocket(t?`${s}?token=${encodeURIComponent(t)}`:s),this.socket.onmessage=e=>this.link.receive(JSON.parse(e.data)),this.socket.onclose=()=>this.lose()}close(){window.clearTimeout(this.retry),this.socket&&(this.socket.onmessage=this.socket.onclose=null),this.socket?.close(),this.socket=null}},nl=`#nb-sandbox-sidebar {
  min-width: 290px !important;
  background: var(--jp-layout-color1);
}
.jp-Cell {
  --nbs-mark: var(--jp-success-color1);
}
.nbs-sandboxed > .jp-Cell-inputWrapper {
  position: relative;
  overflow: visible;
}
.nbs-sandboxed .jp-InputArea-editor {
  box-shadow: -3px 0 0 var(--nbs-mark);
}
/* On the bottom edge, where it hides no code. The cell's toolbar covers the top. */
.nbs-cell-mark {
  position: absolute;
  right: 6px;
  bottom: -8px;
  z-index: 1;
  padding: 0 6px;
  border-radius: 3px;
  background: #2e7d32;
  color: #fff;
  pointer-events: none;
  font: var(--jp-ui-font-size0) / 13px var(--jp-ui-font-family);
  font-variant-numeric: tabular-nums;
}
.nbs-cell-mark button {
  margin: 0 -6px 0 6px;
  padding: 0 6px;
  border: 0;
  border-left: 1px solid #fff8;
  border-radius: 0 3px 3px 0;
  position: relative;
  background: #1b5e20;
  color: inherit;
  font: inherit;
  pointer-events: auto;
  cursor: pointer;
}
/* Easier to hit than its height allows. */
.nbs-cell-mark button::after {
  content: "";
  position: absolute;
  inset: -6px 0;
}
.nbs-offers:empty {
  display: none;
}
.nbs-offers {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px;
  overflow: visible;
  margin: 4px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
  color: var(--jp-ui-font-color2);
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);
}
.nbs-offers button.jp-mod-styled {
  height: auto;
  min-height: 26px;
  border-radius: 3px;
  line-height: 1.3;
  letter-spacing: 0;
  overflow-wrap: anywhere;
  cursor: pointer;
}
:is(.nbs-offers, .nbs-cell-mark, .nbs-dialog) [aria-disabled="true"] {
  opacity: 0.6;
}
:is(.nbs-offers, .nbs-cell-mark) button:focus-visible {
  outline: 2px solid var(--jp-ui-font-color1);
  outline-offset: 1px;
}
/* Jupyter lets a file's Markdown and HTML name any class. */
.jp-RenderedHTMLCommon :is(.nbs-cell-mark, .nbs-sandboxed, .nbs-offers, .nbs-badge) {
  display: none !important;
}
.nbs-failed {
  white-space: pre-wrap;
  color: var(--jp-error-color1);
}
.jp-Toolbar > .jp-Toolbar-item.nbs-badge {
  align-items: center;
  align-self: center;
  height: 20px;
  gap: 3px;
  margin: 0 4px;
  padding: 0 8px 0 4px;
  border-radius: 3px;
  background: #2e7d32;
  color: #fff;
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);
}
.nbs-badge span {
  display: flex;
}
.nbs-badge .jp-icon3 {
  fill: #fff !important;
}
.nbs-offers .nbs-question {
  flex-basis: 100%;
  color: var(--jp-ui-font-color1);
}
.jp-Dialog-body.nbs-question {
  max-width: 560px;
}
.nbs-dialog .nbs-question > div {
  flex: none;
  margin-top: 6px;
}
.nbs-dialog .nbs-question > .nbs-named {
  padding: 2px 10px;
  border-left: 3px solid var(--jp-border-color1);
  background: var(--jp-layout-color2);
}
.nbs-dialog .nbs-question > .nbs-named + .nbs-named {
  margin-top: 0;
}
.nbs-dialog .jp-Dialog-footer {
  flex-wrap: wrap;
}
.nbs-question,
.jp-Dialog-body.nbs-question {
  line-height: 1.6;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}
`,nc=class{constructor(e){this.link=e,this.notification="",this.message="",this.offered=""}draw(){let e=this.link.state?.cells.find(e=>""===e.id);e?.running?e.building&&e.building!==this.message&&this.show(e.building):this.dismiss();let n=e?.failure?e.offers.map(e=>e.key).join():"";e&&n&&n!==this.offered&&(this.offered=n,this.offer(e))}dismiss(){this.notification&&g.Notification.dismiss(this.notification),this.notification=this.message=""}show(e){this.message=e;let n=()=>void this.link.request("stop",{calls:[],tasks:[],build:!0});this.notification?g.Notification.update({id:this.notification,message:e}):this.notification=g.Notification.emit(e,"in-progress",{autoClose:!1,actions:[{label:"Stop",callback:n}]})}async offer({failure:e,offers:n}){let t=n.map(({label:e})=>g.Dialog.okButton({label:e})),s=n[await eX(e,t,"Not now")];try{s&&await this.link.request("take_offer",{cell:"",key:s.key},{ask:eQ})}catch(e){if(e instanceof j||e instanceof M)return;g.Notification.warning(P(e),{autoClose:!1})}}},nd=`exec(${JSON.stringify('"""What an open sidebar runs in a plain kernel, to load the magics as a first %%sandbox would.\n\nNobody has asked for it, and the notebook\'s folder may be a stranger\'s. So that folder is off\n``sys.path`` meanwhile. In a kernel that has run no cell it stays off until the kernel next runs\ncode, since the sidebar\'s requests import more.\n"""\n\nimport sys\n\nfrom IPython import get_ipython\n\nshell = get_ipython()\nplaces = [place for place, folder in enumerate(sys.path) if folder == ""]\n\n\ndef put_back():\n    shell.events.unregister("pre_execute", put_back)\n    for place in places:\n        sys.path.insert(place, "")\n\n\nshell.events.register("pre_execute", put_back)\nsys.path[:] = [folder for folder in sys.path if folder != ""]\ntry:\n    import nb_sandbox\n\n    nb_sandbox.load_ipython_extension(shell)\nfinally:\n    if shell.execution_count > 1:\n        put_back()\n')}, {})`;function nh(e){let n=new na,t=()=>n.follow(e.session?.kernel??null);return e.kernelChanged.connect(t),e.session?.kernel&&t(),[n.link,()=>{e.kernelChanged.disconnect(t),n.dispose()}]}var nu=class{constructor(e){this.panel=e,this.onChoice=()=>void 0,this.onLine="",this.kernel="",this.ended="",this.warning="",this.hasLoaded=!1;let[n,t]=nh(e.sessionContext);this.link=n,this.choice=new ni(e,()=>this.onChoice());let s=new nc(n),i=n.subscribe(()=>{s.draw(),this.onState()}),o=e.sessionContext;o.statusChanged.connect((e,n)=>{["restarting","autorestarting","dead"].includes(n)?this.onKernelEnded():this.load()}),o.kernelChanged.connect(()=>{this.onKernelEnded(),this.ended=""}),o.propertyChanged.connect(()=>n.watch(n.isWatched)),e.disposed.connect(()=>{i(),t(),s.dismiss(),this.onLine="",this.endWarning()})}get hasSandboxedKernel(){let{specsManager:e,session:n}=this.panel.sessionContext;return ns(e,n?.kernel?.name)}get needsHeader(){let e=this.link.state;return!e||!(e.sandboxedKernel||e.onLine)}watch(e){this.link.watch(e),this.load()}load(){let e=this.panel.sessionContext.session?.kernel;this.link.isWatched&&"connected"!==this.link.presence&&!this.hasLoaded&&e?.status==="idle"&&(this.hasLoaded=!0,e.info.then(({implementation:n,language_info:t})=>{"ipython"!==n||"python"!==t.name||e.isDisposed||e.requestExecute({code:"",silent:!0,stop_on_error:!1,user_expressions:{load:nd}})}))}onKernelEnded(){this.hasLoaded=!1,this.warnIfItWasOn()}onState(){"connected"===this.link.presence?this.hasLoaded=!1:this.load();let{state:e}=this.link;e&&e.kernel!==this.ended&&([this.kernel,this.onLine]=[e.kernel,e.onLine],e.onLine&&this.endWarning())}warnIfItWasOn(){let e=this.onLine;if(!e)return;[this.ended,this.onLine]=[this.kernel,""];let n=()=>this.panel.sessionContext.session?.kernel?.requestExecute({code:e,store_history:!1});window.setTimeout(()=>{this.panel.isDisposed||(this.endWarning(),this.warning=g.Notification.warning(`%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,{autoClose:!1,actions:[{label:"Turn it on again",callback:n}]}))})}endWarning(){this.warning&&g.Notification.dismiss(this.warning),this.warning=""}},np=/^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/,nb=new WeakMap;function nf(e){return e.length>0&&e.every(e=>I(e.sharedModel.getSource()))}function n_({link:e,box:n},t,s={},{followsHost:i,revision:o}={}){let[r,a]=eg({for:"",value:null,error:"",took:0}),[l,c]=eg(0),d=()=>c(e=>e+1),h=ex(!1),u=!n.calls.length,p=JSON.stringify([n.version,u,s,o,l]);return ew(()=>{if(h.current||r.for===p)return;h.current=!0;let i=performance.now(),o=(e,n)=>{h.current=!1,a({for:p,value:e,error:n,took:performance.now()-i})};e.request(t,s,{sandbox:n.key}).then(e=>o(e,""),e=>o(null,P(e)))}),ew(()=>{if(!i||!u)return;let n=window.setInterval(()=>e.isWatched&&!document.hidden&&!h.current&&d(),Math.max(2e3,10*r.took));return()=>window.clearInterval(n)},[r,u]),{value:r.value,error:r.error,refresh:d}}function ng({actions:e,setTab:n}){let{earlier:t,resumable:s}=e.box;return t?eO("div",{class:"nbs-row nbs-earlier",children:[eO("span",{children:["Kept from before:",Object.entries({Files:"files",Changes:t.changes&&eA(t.changes,"waiting change"),Checkpoints:t.checkpoints&&eA(t.checkpoints,"checkpoint")}).filter(([,e])=>e).map(([e,t],s)=>eO(K,{children:[s?", ":" ",eO(eF,{instant:!0,class:"nbs-link",onClick:()=>n(e),children:t})]}))]}),s&&eO(nm,{actions:e})]}):null}function nm({actions:e}){return eO(eF,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>e.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function nw({actions:e}){let{dormant:n,state:t}=e.box,[s,i]=eg(!1);return ew(()=>{n&&e.act("","open_files").then(e=>i(!e))},[]),eO(eB,{children:(n||"starting"===t)&&!s?"Opening its files…":ez})}function nv({actions:{asking:e,box:n,link:t}}){if(e)return eO(nk,{asking:e},e.text);let s=n.live?`${eA(n.processes,"process","processes")}, in ${n.cwd}`:"";return eO(nx,{link:t,atRest:n.building||s||n.reason})}function nx({link:e,atRest:n}){let t=e.reports.filter(e=>e.text),s=e.heldUp.length>0;return eO("div",{class:"nbs-footer",role:"status",children:[t.map(({text:e,tone:n,progress:t})=>eO(K,{children:[eO("div",{class:`nbs-message nbs-${n}`,children:[e,t&&` ${eE(t.done)} of ${eE(t.total)}`]}),t&&eO("progress",{value:t.done,max:t.total||1})]})),s&&eO("div",{class:"nbs-message nbs-warning",children:"The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (■)."}),!s&&!t.length&&eO("div",{class:"nbs-message nbs-dim",children:n})]})}function nk({asking:e}){let n=ex(null);return ev(()=>{let e=document.activeElement;return n.current?.querySelector("button:last-child")?.focus(),()=>e?.focus()},[]),eO("div",{class:"nbs-footer",role:"alertdialog","aria-label":e.text,ref:n,onKeyDown:n=>"Escape"===n.key&&e.answer(!1),children:[eO("div",{class:"nbs-message nbs-warning",children:e.text}),eO("div",{class:"nbs-row",children:[eO(eF,{kind:"danger",onClick:()=>e.answer(!0),children:["Yes, ",e.verb.toLowerCase()]}),eO(eF,{instant:!0,onClick:()=>e.answer(!1),children:"Cancel"})]})]})}var ny=["download","end_upload","run","save","load","start","open_files","resume","choose","withdraw","take_offer"];function nC({actions:e}){let{box:n,link:t,act:s}=e,[i]=n.calls,o=t.running(ny),r=t.reports.find(e=>e.stop)?.stop,a=!!(i||o.length||r||n.building);return eO("div",{class:"nbs-header",children:[eO("div",{class:"nbs-row",children:[eO("select",{class:"nbs-picker","aria-label":"Sandbox",value:n.key,onChange:e=>t.watch(!0,e.currentTarget.value),children:n.choices.map(({key:e,name:n})=>eO("option",{value:e,children:n}))}),eO("span",{class:`nbs-state nbs-${n.state}`,children:n.state}),eO("span",{class:`nbs-line nbs-dim ${i?"nbs-code":""}`,children:[i?i.code:n.live&&`on ${n.engine}`,n.calls.length>1&&` and ${n.calls.length-1} more`]})]}),eO("div",{class:"nbs-row nbs-controls",children:[eO(eF,{instant:!0,kind:a?"danger":void 0,disabled:!a,title:"Stop the running code",onClick:()=>!r||i||o.length?s("","stop",{calls:n.calls.map(e=>e.number),tasks:o,build:!!n.building}):r(),children:"Stop"}),eO(eF,{disabled:!n.undoDepth||!!i,title:`Put variables, env and cwd back to before the last cell (${n.undo||"off"})`,means:n.undoTop,onClick:()=>s("Undoing","undo",{shown:n.undoTop}),children:"Undo"}),n.live?eO(eF,{title:"End every process",onClick:()=>s("Restarting","restart"),children:"Restart"},"restart"):eO(eF,{title:"Start the sandbox",onClick:()=>s("Starting","start"),children:"Start"},"start"),eO(eF,{title:"Start afresh, with no files",onClick:()=>s("Resetting","reset"),children:"Reset"})]}),eO(nS,{actions:e})]})}function nS({actions:{box:e}}){let{limits:n,live:t}=e,[s]=e.calls,i=s?.limit??n.timeout,o=eA(n.cpus,"core")+(e.cpusEnforced?"":", not enforced");return eO("div",{class:"nbs-meters",children:[eO(nT,{name:"Memory",value:t?eE(e.memory):"",limit:n.memory?eE(n.memory):"",share:n.memory&&e.memory/n.memory}),eO(nT,{name:"CPU",value:t?e.cores.toFixed(1):"",limit:n.cpus?o:"",share:n.cpus&&e.cores/n.cpus}),eO(nT,{name:"Time",value:s?`${s.elapsed.toFixed(1)} s`:"",limit:i?eD(i):"",share:s&&i?s.elapsed/i:0})]})}function nT(e){let{name:n,value:t,limit:s}=e,i=Math.round(100*Math.min(e.share,1));return eO("div",{class:"nbs-meter",role:"meter","aria-label":n,"aria-valuenow":i,children:[eO("div",{children:[eO("span",{class:"nbs-dim",children:n}),eO("span",{children:[eO("b",{children:t})," ",eO("span",{class:"nbs-dim",children:s?`${t?"of":"limit"} ${s}`:"no limit"})]})]}),eO("div",{class:"nbs-track",children:eO("div",{class:i>=85?"nbs-high":"",style:{width:`${i}%`}})})]})}var n$=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
.nbs-panel {
  --nbs-text: var(--jp-ui-font-color1, var(--colab-primary-text-color, currentColor));
  --nbs-dim: var(--jp-ui-font-color2, #808080);
  --nbs-paper: var(--jp-layout-color1, var(--colab-primary-surface-color, Canvas));
  --nbs-line: rgba(128, 128, 128, 0.28);
  --nbs-wash: rgba(128, 128, 128, 0.08);
  --nbs-brand: var(--jp-brand-color1, #1976d2);
  --nbs-good: #2e7d32;
  --nbs-warn: #b45309;
  --nbs-bad: #d32f2f;
  --nbs-mono: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  display: flex;
  flex-direction: column;
  box-sizing: border-box;
  overflow: hidden;
  container-type: inline-size;
  background: var(--nbs-paper);
  color: var(--nbs-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}
[data-jp-theme-light="false"] .nbs-panel {
  color-scheme: dark;
  --nbs-good: #81c784;
  --nbs-warn: #ffb74d;
  --nbs-bad: #ef9a9a;
}
.nbs-in-output {
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--nbs-line);
  border-radius: 4px;
}
.nbs-in-sidebar {
  height: 100%;
}
.nbs-panel * {
  box-sizing: border-box;
}
.nbs-panel [hidden] {
  display: none !important;
}
.nbs-panel :focus-visible {
  outline: 2px solid var(--nbs-brand);
  outline-offset: -2px;
}
.nbs-row {
  display: flex;
  align-items: center;
  gap: 6px;
  min-width: 0;
}
.nbs-panel .nbs-dim {
  color: var(--nbs-dim);
}
.nbs-panel .nbs-code,
.nbs-panel pre {
  font-family: var(--nbs-mono);
  font-size: 12px;
}
.nbs-line {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.nbs-empty {
  padding: 24px 16px;
  color: var(--nbs-dim);
  text-align: center;
  overflow-wrap: anywhere;
}
.nbs-empty p {
  margin: 0 0 10px;
}
.nbs-note-line {
  padding: 4px 10px;
  background: var(--nbs-wash);
  color: var(--nbs-dim);
  overflow-wrap: anywhere;
}

/* Buttons and fields */
.nbs-panel button,
.nbs-panel select,
.nbs-panel input {
  color: inherit;
  font: inherit;
}
.nbs-panel button:enabled {
  cursor: pointer;
}
.nbs-button,
.nbs-panel select,
.nbs-panel input,
.nbs-panel textarea {
  height: 26px;
  padding: 0 8px;
  border: 1px solid var(--nbs-line);
  border-radius: 3px;
  background: var(--nbs-paper);
  color: var(--nbs-text);
}
.nbs-button {
  flex: none;
  white-space: nowrap;
}
.nbs-button:hover:enabled {
  border-color: var(--nbs-dim);
}
.nbs-panel [aria-disabled="true"] {
  opacity: 0.6;
}
.nbs-panel .nbs-button:disabled {
  opacity: 0.45;
}
.nbs-panel .nbs-danger,
.nbs-panel .nbs-primary {
  border-color: transparent;
  background: #d32f2f;
  color: #fff;
}
.nbs-panel .nbs-primary {
  background: #1976d2;
}
.nbs-panel .nbs-danger:focus-visible,
.nbs-panel .nbs-primary:focus-visible {
  outline-offset: 1px;
}
.nbs-panel input {
  flex: 1;
  min-width: 0;
}

/* Header and meters */
.nbs-header {
  display: flex;
  flex-wrap: wrap;
  gap: 8px;
  padding: 10px;
  border-bottom: 1px solid var(--nbs-line);
  background: var(--nbs-wash);
}
.nbs-header > :first-child {
  flex: 1 1 260px;
}
.nbs-panel .nbs-picker {
  min-width: 0;
  max-width: 55%;
  padding: 0 4px;
  font-weight: 600;
  text-overflow: ellipsis;
}
.nbs-state {
  font-weight: 600;
  white-space: nowrap;
}
.nbs-state::before {
  content: "";
  display: inline-block;
  width: 8px;
  height: 8px;
  margin: 0 6px 0 2px;
  border-radius: 50%;
  background: var(--nbs-dim);
}
.nbs-idle::before {
  background: var(--nbs-good);
}
.nbs-busy::before,
.nbs-starting::before {
  background: var(--nbs-brand);
}
.nbs-dead::before {
  background: var(--nbs-bad);
}
.nbs-meters {
  display: grid;
  flex: 1 1 100%;
  grid-template-columns: repeat(auto-fit, minmax(170px, 1fr));
  gap: 6px 18px;
}
.nbs-meter > :first-child {
  display: flex;
  justify-content: space-between;
  gap: 8px;
  white-space: nowrap;
}
.nbs-track {
  height: 4px;
  margin-top: 2px;
  overflow: hidden;
  border-radius: 2px;
  background: var(--nbs-line);
}
.nbs-track > div {
  height: 100%;
  background: var(--nbs-brand);
  transition: width 0.3s linear;
}
.nbs-track > .nbs-high {
  background: var(--nbs-warn);
}

/* Tabs */
.nbs-tabs {
  display: flex;
  flex-wrap: wrap;
  padding: 0 4px;
  border-bottom: 1px solid var(--nbs-line);
}
.nbs-tabs > button {
  padding: 5px 6px 3px;
  border: 0;
  border-bottom: 2px solid transparent;
  background: none;
}
.nbs-tabs > [aria-selected="false"] {
  color: var(--nbs-dim);
}
.nbs-tabs > button:hover {
  background: var(--nbs-wash);
}
.nbs-tabs > [aria-selected="true"] {
  border-bottom-color: var(--nbs-brand);
}
.nbs-tab {
  height: 230px;
  overflow: auto;
}
.nbs-in-sidebar .nbs-tab {
  flex: 1;
  height: auto;
  min-height: 0;
}
.nbs-bar {
  position: sticky;
  top: 0;
  flex-wrap: wrap;
  padding: 6px 10px;
  border-bottom: 1px solid var(--nbs-line);
  background: var(--nbs-paper);
}
.nbs-place {
  flex: 1 1 70px;
  min-width: 0;
}
.nbs-target {
  flex: 1 1 240px;
  overflow-wrap: anywhere;
}
.nbs-grid {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr));
  gap: 5px 18px;
  padding: 10px;
}
.nbs-item {
  display: grid;
  grid-template-columns: 16px 118px 1fr;
  gap: 6px;
  overflow-wrap: anywhere;
}
.nbs-mark {
  font-weight: 700;
  text-align: center;
}
.nbs-on,
.nbs-kind-added {
  color: var(--nbs-good);
}
.nbs-off,
.nbs-warning,
.nbs-notice,
.nbs-kind-moved,
.nbs-kind-changed {
  color: var(--nbs-warn);
}
.nbs-bad,
.nbs-error,
.nbs-stderr,
.nbs-kind-deleted {
  color: var(--nbs-bad);
}
.nbs-note {
  color: var(--nbs-brand);
}

/* Settings, and what a sandbox has from before */
.nbs-settings {
  display: grid;
  grid-template-columns: auto minmax(0, 1fr) auto;
  align-items: center;
  gap: 5px 6px;
  max-width: 520px;
  padding: 10px;
}
.nbs-settings select {
  padding: 0 4px;
  text-overflow: ellipsis;
}
.nbs-settings > .nbs-aside {
  grid-column: 2 / -1;
}
.nbs-caption {
  grid-column: 1 / -1;
  margin-top: -3px;
  font-size: 12px;
  overflow-wrap: anywhere;
}
.nbs-panel h3 {
  margin: 0;
  padding: 8px 10px 2px;
  border-top: 1px solid var(--nbs-line);
  font-size: inherit;
}
.nbs-panel h3 + .nbs-grid {
  padding-top: 2px;
}
.nbs-text {
  padding: 2px 10px 8px;
  overflow-wrap: anywhere;
}
.nbs-earlier {
  flex-wrap: wrap;
  padding: 6px 10px;
  border-bottom: 1px solid var(--nbs-line);
}
.nbs-link {
  padding: 0;
  border: 0;
  background: none;
  text-decoration: underline;
}

/* Tables and lists */
.nbs-panel table {
  width: 100%;
  margin: 0;
  border-collapse: collapse;
  font-size: inherit;
}
.nbs-panel th,
.nbs-panel td {
  padding: 3px 4px;
  border-bottom: 1px solid var(--nbs-wash);
  text-align: left;
  vertical-align: baseline;
  white-space: nowrap;
}
.nbs-panel tr > :first-child {
  padding-left: 10px;
}
.nbs-panel tr > :last-child {
  padding-right: 10px;
}
.nbs-panel thead tr > th {
  position: sticky;
  top: 0;
  background: var(--nbs-paper);
  color: var(--nbs-dim);
  font-family: inherit;
  font-size: 11px;
  font-weight: 600;
}
.nbs-panel td.nbs-code,
.nbs-panel td.nbs-dim {
  max-width: 40cqw;
  overflow: hidden;
  text-overflow: ellipsis;
}
.nbs-panel td.nbs-wide {
  width: 100%;
  max-width: none;
  white-space: normal;
  overflow-wrap: anywhere;
}
.nbs-panel td.nbs-cut {
  width: 100%;
  max-width: 0;
}
.nbs-panel .nbs-end {
  text-align: right;
}
.nbs-badge {
  font-weight: 600;
}
.nbs-list {
  margin: 0;
  padding: 0;
  list-style: none;
}
.nbs-short {
  max-height: max(30%, 140px);
  overflow: auto;
  border-bottom: 1px solid var(--nbs-line);
}
.nbs-list > li {
  display: flex;
  align-items: center;
}
.nbs-list > li:has(> .nbs-remark) {
  flex-wrap: wrap;
}
.nbs-remark {
  flex-basis: 100%;
  padding: 0 10px 3px 20px;
  font-size: 12px;
  overflow-wrap: anywhere;
}
.nbs-list > li:hover {
  background: var(--nbs-wash);
}
.nbs-tall {
  gap: 6px;
  padding: 4px 10px;
  overflow-wrap: anywhere;
}
.nbs-entry {
  display: flex;
  flex: 1;
  align-items: center;
  justify-content: space-between;
  gap: 10px;
  min-width: 0;
  padding: 3px 10px;
  border: 0;
  background: none;
  text-align: left;
  white-space: nowrap;
}
.nbs-entry[aria-pressed="true"] {
  background: var(--nbs-line);
}
.nbs-icon {
  flex: none;
  margin-right: 4px;
  padding: 4px 6px;
  border: 0;
  background: none;
  line-height: 0;
}
.nbs-name {
  display: flex;
  min-width: 0;
  white-space: pre;
}
.nbs-name > :first-child {
  overflow: hidden;
  text-overflow: ellipsis;
}
.nbs-panel pre {
  margin: 0;
  padding: 6px 10px;
  background: none;
  color: inherit;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}
.nbs-diff > div {
  padding-left: 2ch;
  text-indent: -2ch;
}
.nbs-diff-heading {
  font-weight: 700;
}
.nbs-diff-added {
  background: rgba(46, 160, 67, 0.18);
}
.nbs-diff-removed {
  background: rgba(248, 81, 73, 0.18);
}
.nbs-diff-hunk {
  color: var(--nbs-dim);
}
.nbs-diff-note {
  color: var(--nbs-warn);
}

/* Run, and the footer */
.nbs-run > .nbs-short {
  max-height: 30%;
}
.nbs-run {
  display: flex;
  flex-direction: column;
  gap: 6px;
  height: 100%;
  padding: 8px 10px;
}
.nbs-panel textarea {
  flex: none;
  height: 56px;
  padding: 4px 8px;
  resize: vertical;
}
/* A reversed column stays scrolled to its end. */
.nbs-screen {
  display: flex;
  flex: 1;
  flex-direction: column-reverse;
  min-height: 0;
  overflow: auto;
  background: var(--nbs-wash);
}
.nbs-screen > div {
  flex: 1 0 auto;
}
.nbs-screen img {
  max-width: 100%;
  background: #fff;
}
.nbs-panel > .nbs-empty {
  flex: 1;
}
.nbs-footer {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px;
  min-height: 32px;
  padding: 6px 10px;
  border-top: 1px solid var(--nbs-line);
  background: var(--nbs-wash);
}
.nbs-message {
  flex: 1 1 220px;
  max-height: 40vh;
  overflow: auto;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}
.nbs-message ~ .nbs-message {
  flex-basis: 100%;
}
.nbs-footer progress {
  flex: 1 1 120px;
  height: 8px;
  accent-color: var(--nbs-brand);
}

@container (max-width: 480px) {
  .nbs-extra {
    display: none;
  }
  .nbs-panel .nbs-extra + * {
    padding-left: 10px;
  }
  .nbs-controls {
    flex: 1 1 100%;
  }
  .nbs-controls > .nbs-button {
    flex: 1;
    padding: 0;
  }
  .nbs-item {
    grid-template-columns: 16px 1fr;
    row-gap: 0;
  }
  .nbs-item > :last-child {
    grid-column: 2;
  }
}
`,nj={on:["✓","in force"],off:["!","not in force"],note:["i","note"]};function nM(e,n,t,s){let{calls:i,settings:o}=e.box,r="network"===t||o.limits.some(e=>e.name===t),a=i.length&&!r?"Changing it once the cell has ended":"Changing it";return e.act(a,n,{name:t,value:s})}function nP({actions:e}){return eO(K,{children:[eO(nE,{actions:e,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),eO(nD,{actions:e}),eO(nN,{actions:e}),eO(nE,{actions:e,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function nE(e){let{actions:n,name:t,title:s,verb:i}=e,[o,r]=eg(null),a=o??e.value??"";return eO(K,{children:[eO("span",{children:s}),eO(eK,{name:s,hint:e.hint??e.value,value:a,onInput:r}),eO(eF,{"aria-label":`${i}: ${s}`,disabled:!a.trim(),onClick:async()=>{await nM(n,"choose",t,a)&&r(null)},children:i})]})}function nD({actions:e}){let{settings:n,project:t,hasProject:s}=e.box,[i,o]=eg(""),r=e=>n.folders.find(n=>n.value===e),a=r(i)??r(n.project)??n.folders[0],l=a?.value;return eO(K,{children:[eO("span",{children:"Folder"}),!l&&eO("span",{class:"nbs-aside",children:"None can be given here."}),l&&eO(K,{children:[eO("select",{"aria-label":"Folder",value:l,onChange:e=>o(e.currentTarget.value),children:n.folders.map(e=>eO("option",{value:e.value,children:e.label}))}),eO(eF,{"aria-label":"Use: Folder",means:l,title:"Give the sandbox a private copy of this folder",onClick:()=>nM(e,"choose","project",l),children:"Use"})]}),eO("span",{class:"nbs-caption nbs-dim",children:[i&&l!==n.project&&eO("div",{children:["To use: ",a?.label]}),"In use: ",s?t:"none"]})]})}function nN({actions:e}){let{box:n,link:t,act:s}=e,i=t.state?.cells.find(e=>""===e.id);return eO(K,{children:[eO("span",{children:"Packages"}),eO("span",{children:"The repository's"}),eO(eF,{"aria-label":"Use: Packages",title:"Install the Python and the packages that the notebook's repository asks for",onClick:()=>s("Installing","choose",{name:"requirements",value:""}),children:"Use"}),eO("span",{class:"nbs-caption nbs-dim",children:[n.building||n.live&&`In use: ${n.environment||"the default Python"}`,i?.offers.map(({key:e,label:n})=>eO(eF,{onClick:()=>s("Installing","take_offer",{cell:"",key:e}),children:n},e))]})]})}function nA({actions:e}){let{chosen:n}=e.box.settings;return n.length?eO(K,{children:[eO("h3",{children:"Remembered for this notebook"}),eO("ul",{class:"nbs-list",children:n.map(({name:t,value:s,label:i,note:o})=>eO("li",{class:"nbs-tall",children:[eO("div",{class:"nbs-place",children:[i,eO("div",{class:"nbs-warning",children:o})]}),eO(eF,{"aria-label":`Withdraw ${i}`,means:JSON.stringify(n),onClick:()=>nM(e,"withdraw",t,s),children:"Withdraw"})]},`${t} ${s}`))})]}):null}function nI({actions:{box:e}}){return eO(K,{children:[eO("h3",{children:"Protections"}),e.live?eO("div",{class:"nbs-grid",children:e.protections.map(({kind:e,title:n,detail:t})=>eO("div",{class:"nbs-item",children:[eO("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":nj[e][1],children:nj[e][0]}),eO("span",{children:n}),eO("span",{class:"nbs-dim",children:t})]}))}):eO("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function nq({actions:e}){let{value:n,error:t}=n_(e,"changes_mark",{},{followsHost:!0});return n||t?eO(nR,{actions:e,mark:n}):null}function nR({actions:e,mark:n}){let[t,s]=eg(""),{value:i,error:o,refresh:r}=n_(e,"changes",{chosen:t},{revision:n});if(ew(()=>{t&&i&&!i.changes.some(({key:e})=>e===t)&&s("")},[i]),!i&&!o)return null;if(!i?.total)return eO(K,{children:[eO(eB,{children:[eO("p",{children:o||`The sandbox has no changes for ${i?.folder}`}),eO(eF,{instant:!0,onClick:r,children:"Refresh"})]}),i&&eO(nW,{review:i})]});let{chosen:a,digest:l}=i,c=a?"this file":"all",d={means:`${a} ${l}`,disabled:t!==a};return eO(K,{children:[eO("div",{class:"nbs-row nbs-bar",children:[eO("span",{class:"nbs-target",children:[eA(i.total,"change")," for ",eO("span",{class:"nbs-code",children:i.folder}),i.conflicts>0&&eO("div",{class:"nbs-bad",children:[eA(i.conflicts,"conflict")," with your own edits"]})]}),eO(eF,{...d,kind:"primary",onClick:()=>e.act("Applying","apply",{chosen:a,digest:l}),children:["Apply ",c]}),eO(eF,{...d,onClick:()=>e.act("Discarding","discard",{chosen:a,digest:l}),children:["Discard ",c]})]}),eO("ul",{class:"nbs-list nbs-short",children:i.changes.map(({key:e,path:n,kind:t,conflict:i,note:o})=>eO("li",{children:[eO(eF,{instant:!0,class:"nbs-entry","aria-pressed":e===a,onClick:()=>s(e===a?"":e),children:[eO(eJ,{text:n}),eO("span",{class:i?"nbs-bad":`nbs-kind-${t}`,children:i?"conflict":t})]}),o&&eO("div",{class:"nbs-remark nbs-dim",children:o})]},e))}),i.total>i.changes.length&&eO("div",{class:"nbs-note-line",children:["The first ",i.changes.length," are listed."]}),eO(nW,{review:i}),eO("pre",{class:"nbs-diff",children:i.lines.map(([e,n])=>eO("div",{class:`nbs-diff-${e}`,children:n}))})]})}function nW({review:{behind:e,totalBehind:n}}){return n?eO("details",{class:"nbs-note-line",open:n<=3,children:[eO("summary",{children:[eA(n,"path stays","paths stay")," in the sandbox"]}),e.map(([e,n])=>eO("div",{children:[eO("span",{class:"nbs-code",children:e}),": ",n]})),n>e.length&&eO("div",{children:["and ",eA(n-e.length,"other")]})]}):null}function nL({actions:e}){let[n,t]=eg(""),{value:s,error:i,refresh:o}=n_(e,"folder",{path:n},{followsHost:!0}),r=ex(null);if(!s)return eO(eB,{children:i&&eO(K,{children:[i," ",eO(eF,{instant:!0,onClick:()=>t(""),children:"Back"})]})});let{parent:a,entries:l}=s;return eO(K,{children:[eO("div",{class:"nbs-row nbs-bar",children:[eO("span",{class:"nbs-place",children:eO(eJ,{text:s.shown})}),eO(eF,{instant:!0,onClick:o,children:"Refresh"}),eO(eF,{instant:!0,onClick:()=>r.current?.click(),children:"Upload"}),eO("input",{type:"file",multiple:!0,hidden:!0,ref:r,onChange:n=>{var t;let i;return i=[...(t=n.currentTarget).files??[]],t.value="",e.attempt("Uploading",n=>(async function(e,n,t,s){let i=[],o=[],r=!1;for(let[a,l]of(s({stop:()=>r=!0}),t.entries()))try{i.push((await async function({request:e},n,t,s,i){let o=await e("begin_upload",{folder:n,name:t.name,size:t.size});try{for(let n=0;n<t.size&&!i();n+=1048576)s({text:`Uploading ${t.name}:`,progress:{done:n,total:t.size}}),await e("add_to_upload",{key:o,data:await function(e){return new Promise((n,t)=>{let s=new FileReader;s.onload=()=>n(String(s.result).replace(/^[^,]*,/,"")),s.onerror=()=>t(s.error),s.readAsDataURL(e)})}(t.slice(n,n+1048576))});if(i())throw new M("Stopped.")}catch(n){throw e("end_upload",{key:o,keep:!1}).catch(()=>void 0),n}return e("end_upload",{key:o,keep:!0},e=>s({text:`Writing ${t.name}:`,progress:e}))}(e,n,l,s,()=>r)).text)}catch(s){let e=s instanceof j?"You kept the one that is there.":P(s),n=s instanceof M?t.slice(a):[l];if(o.push(`Not uploaded: ${n.map(e=>e.name).join(", ")}. ${e}`),s instanceof M)break}return{text:[...i.length>1?[`Uploaded ${eA(i.length,"file")}.`]:i,...o].join("\n"),warning:o.length>0}})(e,s.path,i,n))}})]}),s.total>l.length&&eO("div",{class:"nbs-note-line",children:["The first ",l.length.toLocaleString("en")," of ",s.total.toLocaleString("en"),"."]}),eO("ul",{class:"nbs-list",children:[null!==a&&eO("li",{children:eO(eF,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>t(a),children:eO(eJ,{text:"../"})})}),l.map(n=>eO("li",{children:[n.folder?eO(eF,{instant:!0,class:"nbs-entry",onClick:()=>t(n.path),children:eO(eJ,{text:`${n.name}/`})}):eO("span",{class:"nbs-entry",children:[eO(eJ,{text:n.name}),eO("span",{class:"nbs-dim",children:eE(n.size)})]}),eO(eF,{class:"nbs-icon","aria-label":`Download ${n.name}`,title:"Copy it to the notebook's folder",onClick:()=>e.act(`Downloading ${n.name}`,"download",{path:n.path}),children:eO("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:eO("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},n.path))]}),!s.total&&eO(eB,{children:"This folder is empty."})]})}function nU({actions:e,job:n}){let{number:t}=n,[s,i]=eg(""),{value:o,error:r}=n_(e,"job_output",{number:t},{revision:n.size});return eO(K,{children:[eO("div",{class:"nbs-screen",children:eO("div",{children:eO("pre",{children:r||o})})}),n.running&&eO("div",{class:"nbs-row",children:[eO(eK,{name:"A line for its input",value:s,onInput:i}),eO(eF,{instant:!0,onClick:async()=>{i(""),await e.act("","send_to_job",{number:t,text:s})||i(s)},children:"Send"}),eO(eF,{kind:"danger",onClick:()=>e.act("Killing","kill_job",{number:t}),children:"Kill"})]})]})}function nH({actions:e,hidden:n}){let[t,s]=eg(""),[i,o]=eg("python"),[r,a]=eg(null),l=ex(null);return eO("div",{class:"nbs-run",hidden:n,ref:l,children:[eO("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:e=>s(e.currentTarget.value),onKeyDown:e=>{"Enter"===e.key&&(e.shiftKey||e.ctrlKey||e.metaKey)&&(e.preventDefault(),l.current?.querySelector("button")?.click())}}),eO("div",{class:"nbs-row",children:[eO("select",{"aria-label":"Language",onChange:e=>o(e.currentTarget.value),children:[eO("option",{value:"python",children:"Python"}),eO("option",{value:"bash",children:"bash"})]}),eO(eF,{kind:"primary",onClick:async()=>{t.trim()&&(a(null),await e.attempt("",async()=>(a(await e.request("run",{code:t,language:i},a)),null)))},children:"Run"})]}),eO("div",{class:"nbs-screen",children:eO("div",{children:[eO("pre",{children:r?.pieces.map(([e,n])=>eO("span",{class:`nbs-${e}`,children:n}))}),r?.image&&eO("img",{alt:"Output",src:`data:image/png;base64,${r.image}`})]})})]})}var nO={Settings:function({actions:e}){let{locked:n,problem:t,limits:s}=e.box.settings;return eO(K,{children:[(n||t)&&eO("div",{class:"nbs-note-line",children:n||t}),eO("div",{class:"nbs-settings",children:[s.map(({name:t,title:s,value:i})=>n?eO(K,{children:[eO("span",{children:s}),eO("span",{class:"nbs-aside",children:i})]}):eO(nE,{actions:e,name:t,title:s,value:i,verb:"Set"},t)),!n&&eO(nP,{actions:e})]}),eO(nA,{actions:e}),eO(nI,{actions:e})]})},Variables:function({actions:e}){let{value:n,error:t}=n_(e,"variables"),s=ex(null);n&&"rows"in n&&(s.current=n),e.box.live||(s.current=null);let i=s.current;return e.box.live?t||!i?eO(eB,{children:t||"They are listed when Python is idle."}):eO(K,{children:[n!==i&&eO("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),i.total>i.rows.length&&eO("div",{class:"nbs-note-line",children:["The first ",i.rows.length," of ",eA(i.total,"variable"),"."]}),eO(eG,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:i.rows,empty:"No variables yet."})]}):eO(eB,{children:ez})},Files:function({actions:e}){return e.box.live?eO(nL,{actions:e}):eO(nw,{actions:e})},Changes:function({actions:e}){let{box:n}=e;if(n.project)return n.live?eO(nq,{actions:e}):eO(nw,{actions:e});let[t]=n.settings.folders;return eO(eB,{children:[eO("p",{children:"The sandbox has no project, so it has no changes to your files."}),t&&!n.settings.locked&&eO(eF,{title:"Give the sandbox a private copy of the notebook's folder",means:t.value,onClick:()=>nM(e,"choose","project",t.value),children:"Use this folder"})]})},Jobs:function({actions:e}){let[n,t]=eg(0),{jobs:s}=e.box,i=s.find(e=>e.number===n)??s[0];return i?eO("div",{class:"nbs-run",children:[eO("ul",{class:"nbs-list nbs-short",children:s.map(e=>eO("li",{children:eO(eF,{instant:!0,class:"nbs-entry","aria-pressed":e===i,onClick:()=>t(e.number),children:[eO("span",{class:"nbs-line nbs-code",children:[e.number,": ",e.command]}),eO("span",{class:e.running?"nbs-on":"nbs-dim",children:e.state})]})},e.number))}),eO(nU,{actions:e,job:i},i.number)]}):eO(eB,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})},Environment:function({actions:e}){let{box:n}=e,t=n.live?[[eO("span",{class:"nbs-dim",children:"cwd"}),n.cwd],...n.env]:[];return eO(K,{children:[n.resumable&&!n.earlier&&eO("div",{class:"nbs-row nbs-bar",children:eO(nm,{actions:e})}),eO(eG,{columns:{Name:"code",Value:"code wide"},rows:t,empty:ez})]})},History:function({actions:{box:e}}){return eO(eG,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:e.history.map(e=>[eN(e.ended),e.kind,eO("span",{title:e.lines.join("\n"),children:e.lines.join(" ↵ ")}),eO(eV,{good:"ok"===e.result,children:e.result}),eD(e.elapsed)]),empty:"Nothing has run yet."})},Network:function({actions:{box:e}}){return eO(eG,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:e.traffic.map(e=>[eN(e.time),eO(K,{children:[eO("div",{class:"nbs-code",children:e.host}),eO("div",{class:"nbs-dim",children:e.reason})]}),eO(eV,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${eE(e.sent)} / ${eE(e.received)}`]),empty:e.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})},Checkpoints:function({actions:e}){let[n,t]=eg(""),{value:s,error:i}=n_(e,"checkpoints");return eO(K,{children:[eO("div",{class:"nbs-row nbs-bar",children:[eO(eK,{name:"Label of a new checkpoint",value:n,onInput:t}),eO(eF,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await e.act("Saving","save",{label:n})&&t("")},children:"Save"})]}),eO("ul",{class:"nbs-list",children:s?.map(n=>eO("li",{class:"nbs-tall",children:[eO("div",{class:"nbs-place",children:[eO(eJ,{text:n.label}),eO("div",{class:"nbs-dim",children:[new Date(1e3*n.created).toLocaleString([],{dateStyle:"medium",timeStyle:"short"}),", ",eE(n.size),", ",eA(n.variables,"variable")]})]}),eO(eF,{onClick:()=>e.act("Loading","load",{label:n.label}),children:"Load"})]},n.label))}),(i||s?.length===0)&&eO(eB,{children:i||"No checkpoints yet."})]})}},nz=[...Object.keys(nO),"Run"];function nB(e){let{actions:n,tab:t,setTab:s}=e,i=nO[t],o=ex(null);return ev(()=>{o.current?.scrollTo(0,0)},[t]),eO(K,{children:[eO("div",{class:"nbs-tabs",role:"tablist",onKeyDown:e=>{let n=nz.indexOf(t),i={ArrowRight:n+1,ArrowLeft:n-1,Home:0,End:-1}[e.key];if(void 0===i)return;e.preventDefault();let o=(i+nz.length)%nz.length;e.currentTarget.children[o].focus(),s(nz[o]??t)},children:nz.map(e=>eO("button",{type:"button",role:"tab","aria-selected":e===t,tabIndex:e===t?0:-1,onClick:()=>s(e),children:e}))}),eO("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,ref:o,children:[i&&eO(i,{actions:n}),eO(nH,{actions:n,hidden:"Run"!==t})]})]})}var nF={connecting:"Connecting to the kernel…",connected:"Waiting for the kernel…",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function nK({place:e,children:n}){return eO("div",{class:`nbs-panel nbs-in-${e} tex2jax_ignore mathjax_ignore`,children:[eO("style",{children:n$}),n]})}function nJ({link:e,place:n,kernel:t}){let[,s]=em(e=>e+1,0),[i,o]=eg("Settings");ev(()=>e.subscribe(()=>s(void 0)),[e]);let{state:r,presence:a}=e,l=void 0!==t&&(r?r.kernel!==t:"absent"===a),c=l?void 0:r?.sandbox,d=l?"gone":a;return eO(nK,{place:n,children:c?eO(nV,{link:e,box:c,tab:i,setTab:n=>{e.dropPlainReports(),o(n)}},`${r?.kernel} ${c.key}`):eO(K,{children:[eO(eB,{children:[!l&&r?.problem||nF[d],"gone"===d&&"output"===n&&" Run this cell again."]}),e.reports.some(e=>e.text)&&eO(nx,{link:e,atRest:""})]})})}function nV(e){let n=function(e,n){let[t,s]=eg(null),i=ex(null);ew(()=>()=>i.current?.answer(!1),[]);let o=e=>new Promise(n=>{i.current?.answer(!1),s(i.current={...e,answer:e=>{i.current=null,s(null),n(e)}})}),r=(t,s,i)=>e.request(t,s,{sandbox:n.key,ask:o,onProgress:i}),a=async(n,t)=>{let s=e.report(n&&`${n}…`),i=(e,n)=>s({text:e,tone:n,isOpen:!1,progress:void 0,stop:void 0});try{let e=await t(s);return i(e?.text??"",e?.warning?"warning":"plain"),!0}catch(t){let e=t instanceof M&&n?`${n} did not finish. `:"";return i(t instanceof j?"":e+P(t),"error"),!1}};return{link:e,box:n,asking:t,request:r,attempt:a,act:(e,n,t)=>a(e,e=>r(n,t,n=>e({progress:n})))}}(e.link,e.box);return eO(K,{children:[eO(nC,{actions:n}),eO(ng,{actions:n,setTab:e.setTab}),eO(nB,{actions:n,tab:e.tab,setTab:e.setTab}),eO(nv,{actions:n})]})}var nG="application/vnd.nb-sandbox.panel+json",nY=class extends C.Widget{constructor(e){super(),this.withoutNotebook=e,this.model=null,this.id="nb-sandbox-sidebar",this.title.icon=nn,this.title.caption="Sandbox",this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","Sandbox"),this.follow(null)}follow(e){this.model?.watch(!1),this.model=e,e?.watch(this.isVisible),er(e?eO(nJ,{link:e.link,place:"sidebar"}):eO(nK,{place:"sidebar",children:eO(eB,{children:this.withoutNotebook})}),this.node)}onActivateRequest(){this.node.querySelector('[role="tab"][aria-selected="true"]')?.focus()}onAfterShow(){this.model?.watch(!0)}onAfterAttach(){this.model?.watch(this.isVisible)}onAfterHide(){this.model?.watch(!1)}},nQ=class extends C.Widget{constructor(e){super(),this.context=e,this.node.dataset.lmSuppressShortcuts="true"}async renderModel(e){let n=e.data[nG]??{};this.disconnect?.(),this.disconnect=nr&&!1!==n.relay?this.overRelay(String(n.kernel),String(n.sandbox)):this.overComm(String(n.comm))}overRelay(e,n){let[t,s]=nh(this.context),i=!1;return t.subscribe(()=>{i!==(t.state?.kernel===e)&&(i=!i,t.watch(i,n))}),er(eO(nJ,{link:t,place:"output",kernel:e}),this.node),s}overComm(e){var n,t;let s,i,o,r=this.context,a=r.ready.then(()=>r.session?.kernel),l=(n=n=>void(async n=>{let t=await a;if(!t||t.isDisposed)return;let s=T.KernelMessage.createMessage({msgType:"comm_msg",channel:"shell",session:t.clientId,content:{comm_id:e,data:{method:"custom",content:n}}});t.sendShellMessage(s)})(n),t=this.node,s=Math.random().toString(36).slice(2),i=0,o=new E(e=>n({...e,turn:i})),n({opened:s}),o.receive({type:"connected"}),o.watch(!0),er(eO(nJ,{link:o,place:"output"}),t),{receive(e){i=e.turn??i,o.receive(e)},close(){"connected"===o.presence&&n({closed:s}),er(null,t)}}),c=()=>l.receive({type:"gone"}),d=(n,t)=>{let{comm_id:s,data:i}=t.content;s===e&&(T.KernelMessage.isCommCloseMsg(t)?c():"custom"===i.method&&l.receive(i.content))},h=(e,n)=>/restarting|dead|terminating/.test(n)&&c();return r.iopubMessage.connect(d),r.statusChanged.connect(h),a.then(async n=>{let t=(await n?.requestCommInfo({}))?.content;t?.status==="ok"&&e in t.comms||c()}),()=>{r.iopubMessage.disconnect(d),r.statusChanged.disconnect(h),l.close()}}dispose(){this.disconnect?.(),er(null,this.node),super.dispose()}},nX="Sandbox",nZ={id:"nb-sandbox:sidebar",description:"Shows the current notebook's sandbox, and marks the cells that ran in it.",autoStart:!0,requires:[v.INotebookTracker],optional:[g.ICommandPalette,_.ILayoutRestorer],activate(e,n,t,s){let i=new nY(nr?"Open a notebook to see its sandbox.":"Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar."),o=new WeakMap,r=n=>{let t=new nu(n);o.set(n,t),new e7(t),t.panel.content.node.addEventListener("click",n=>{var s;let i,o;if(!1===t.choice.isSandboxed||!(n.target instanceof Element))return;let r=n.target.closest(".jp-RenderedHTMLCommon button[data-commandlinker-command]"),a=(s=n.target.closest("a")?.href??"",i=S.PageConfig.getBaseUrl(),(o=s.startsWith(i)&&no.exec(s.slice(i.length))?.[1])?decodeURIComponent(o):"");if(r)g.Notification.info("A sandboxed notebook's buttons can't run Jupyter's commands.",{autoClose:8e3});else{if(!a||a===t.panel.context.localPath)return;(n=>e.commands.execute("nb-sandbox:open",{path:n}))(a)}n.preventDefault(),n.stopPropagation()},{capture:!0})},a=({content:e,sessionContext:n})=>e.rendermime.addFactory({safe:!0,mimeTypes:[nG],createRenderer:()=>new nQ(n)},-20);n.forEach(a),n.widgetAdded.connect((e,n)=>a(n));let l=()=>{let e=n.currentWidget;e&&!o.has(e)&&r(e),i.follow((e&&o.get(e))??null)};nr&&(n.forEach(r),n.widgetAdded.connect((e,n)=>o.has(n)||r(n)),n.currentChanged.connect(l),l()),e.shell.add(i,"right",{rank:300}),s?.add(i,i.id),e.commands.addCommand("nb-sandbox:show",{label:"Sandbox Sidebar",execute:()=>e.shell.activateById(i.id)}),t?.addItem({command:"nb-sandbox:show",category:nX})}},n0={id:"nb-sandbox:plugin",description:"Puts %%sandbox on cells, and takes it off.",autoStart:!0,requires:[v.INotebookTracker],optional:[g.ICommandPalette],activate(e,n,t){let s="nb-sandbox:toggle",i=()=>{var t;let s=n.currentWidget,i=s?.sessionContext.session?.kernel?.name,o=ns(e.serviceManager.kernelspecs,i);return s&&!o?(t=s.content).widgets.filter(e=>t.isSelectedOrActive(e)).map(e=>e.model).filter(e=>"code"===e.type&&!1!==e.getMetadata("editable")):[]},o=()=>e.commands.notifyCommandChanged(s);e.commands.addCommand(s,{label:"Run Selected Cells in the Sandbox",caption:"Put %%sandbox on the selected cells, or take it off",icon:e=>e.toolbar?nn:void 0,isEnabled:()=>i().length>0,isToggled:()=>nf(i()),execute:()=>{!function(e){let n=nf(e);for(let t of e){let e=t.sharedModel.getSource(),s=I(e);if(n)nb.set(t,`${s.trim()}
`),t.sharedModel.updateSource(0,s.length,q(e)?"%%bash\n":"");else if(!s){let n=np.exec(e)?.[0]??"",s=nb.get(t),i=void 0!==s&&q(s)===!!n?s:n?"%%sandbox bash\n":"%%sandbox\n";t.sharedModel.updateSource(0,n.length,i)}}}(i()),o()}}),n.activeCellChanged.connect(o),n.selectionChanged.connect(o),n.widgetAdded.connect((e,n)=>n.sessionContext.kernelChanged.connect(o)),t?.addItem({command:s,category:nX})}},n1={id:"nb-sandbox:colours",description:"Colours %%sandbox bash cells as bash.",autoStart:!0,requires:[m.IEditorExtensionRegistry,m.IEditorLanguageRegistry],activate(e,n,t){let s,i,o,r=(i=s=[],o=t.getLanguage("text/x-sh").then(e=>{i=e?.support?x.Prec.highest(e.support):s}),()=>{let e=new x.Compartment,n=(n,t)=>{let o=q(t.sliceString(0,2e3))?i:s;return e.get(n)===o?null:{effects:e.reconfigure(o)}};return[e.of(s),x.EditorState.transactionExtender.of(e=>e.docChanged?n(e.startState,e.newDoc):null),k.ViewPlugin.define(e=>(o.then(()=>{let t=n(e.state,e.state.doc);t&&e.dispatch(t)}),{}))]});n.addExtension({name:"nb-sandbox-bash",factory:({inline:e})=>e?m.EditorExtensionRegistry.createImmutableExtension(r()):null})}},n2={id:"nb-sandbox:opener",description:"Opens a notebook in the sandboxed kernel from the file browser.",autoStart:!0,optional:[w.IFileBrowserFactory,g.ICommandPalette],activate(e,n,t){let s=()=>[...n?.tracker.currentWidget?.selectedItems()??[]].filter(e=>"notebook"===e.type).map(e=>e.path);e.commands.addCommand("nb-sandbox:open",{label:"Open in a Sandbox",icon:nn.bindprops({stylesheet:"menuItem"}),isEnabled:({path:e})=>"string"==typeof e||s().length>0,execute:async({path:n})=>{try{for(let t of"string"==typeof n?[n]:s())await async function(e,n){if(!nr)throw Error("Jupyter's server has not loaded nb-sandbox. Restart Jupyter.");let{sessions:t,kernelspecs:s}=e.serviceManager;await s.refreshSpecs();let i=e=>ns(s,e),o=[s.specs?.default,nt].find(i);if(!o)throw Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup --kernel");await t.refreshRunning();let r=S.PathExt.basename(n),a=[...t.running()].find(e=>e.path===n),l=a&&!i(a.kernel?.name),c=`${r} has a kernel outside the sandbox. End it, and lose its variables?`;if(l&&!await eQ({text:c,verb:"End it"}))return;let d=a?t.connectTo({model:a}):await t.startNew({path:n,name:r,type:"notebook",kernel:{name:o}}),h=l?await d.changeKernel({name:o}):d.kernel;if(!h||!i(h.name))throw d.dispose(),Error(`${r} was given another kernel than the sandboxed one, so it was not opened.`);await t.refreshRunning(),await new Promise(e=>{(async function(e,n){let t=new na,s=g.Notification.emit("Starting the sandboxed kernel…","in-progress",{autoClose:!1});t.follow(e);try{let e=await function(e){return e.watch(!0),new Promise(n=>{window.setTimeout(()=>n(!1),3e4),e.subscribe(()=>{(e.state?.sandbox||e.state?.problem)&&n(e.state.sandbox?.settings.locked==="")})})}(t.link);if(g.Notification.dismiss(s),!e)return;let i=await t.link.request("use_folder",{},{ask:e=>eQ(e,"Not now").finally(n)});i.warning&&(0,g.showErrorMessage)("nb-sandbox",i.text)}catch(e){e instanceof j||e instanceof M||g.Notification.warning(P(e),{autoClose:!1})}finally{t.dispose()}})(h,e).finally(()=>{e(),d.dispose()})}),await e.commands.execute("docmanager:open",{path:n,factory:"Notebook"})}(e,t)}catch(e){await (0,g.showErrorMessage)("Can't open it in a sandbox",P(e))}}}),t?.addItem({command:"nb-sandbox:open",category:nX})}};document.head.append(Object.assign(document.createElement("style"),{textContent:nl})),t.d(n,{},{default:[nZ,n0,n1,n2]})}}]);