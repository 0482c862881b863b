"use strict";(self.rspackChunknb_sandbox=self.rspackChunknb_sandbox||[]).push([[0],{2(e,n,t){t.r(n);var s,i,r,o,a,l,c,d,h,u,p,f,b,m=t(3),g=t(4),_=t(5),w=t(6),v=t(7),x=t(8),y=t(9),k=t(10),C=t(11),S=t(12),j=t(13),T=t(14),$=t(15),M=class extends Error{},E=class extends Error{};function P(e){return e instanceof Error?e.message:String(e)}var L=class{constructor(e){this.send=e,this.presence="connecting",this.state=null,this.reports=[],this.listeners=new Set,this.pending=new Map,this.prefix=Math.random().toString(36).slice(2),this.count=0,this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let n={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(e=>e.isOpen),n],this.notify(),e=>{Object.assign(n,e),this.notify()}}dropPlainReports(){this.reports=this.reports.filter(e=>e.isOpen||"plain"!==e.tone)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,n])=>e.includes(n.op)).map(([e])=>e)}watch(e,n=this.watching.sandbox){this.watching={on:e,sandbox:n},"connected"===this.presence&&this.request("watch",this.watching).catch(()=>void 0)}async request(e,n={},t={}){let s=[];for(;;){let i=await this.exchange(e,n,s,t);if(void 0!==i.error)throw new(i.unfinished?E:Error)(i.error);if(!i.question)return i.value;if(!await t.ask?.(i.question))throw new M;s.push(i.question.text)}}receive(e){if("turn"!==e.type){if("state"===e.type)this.takeState(e.state);else if("accepted"===e.type||"reply"===e.type){let n=this.pending.get(e.id);if(!n)return;window.clearTimeout(n.timer),n.isHeldUp=!1,"reply"===e.type&&(this.pending.delete(e.id),n.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if("connected"===this.presence){if(4!==e.protocol){this.presence="mismatch";return}for(let[n,t]of(this.state=e.problem?e:{sandbox:this.state?.sandbox,...e},Object.entries(e.progress)))this.pending.get(n)?.onProgress?.(t)}}takePresence(e){for(let[n,t]of(this.presence="absent"===e&&"gone"===this.presence?"gone":e,this.state=null,this.pending))window.clearTimeout(t.timer),t.resolve({type:"reply",id:n,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),"connected"===e&&this.watch(this.watching.on)}exchange(e,n,t,{sandbox:s,onProgress:i}){let r=`${this.prefix}-${++this.count}`;return"connected"!==this.presence?Promise.resolve({type:"reply",id:r,error:"The kernel is not connected.",unfinished:!0}):new Promise(o=>{let a={op:e,resolve:o,onProgress:i,timer:window.setTimeout(()=>{a.isHeldUp=!0,this.notify()},800),isHeldUp:!1};this.pending.set(r,a),this.send({id:r,op:e,args:n,sandbox:s,agreed:t}),this.notify()})}notify(){for(let e of[...this.listeners])e()}},R=/^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/,D=/(?:[^\s'"]|'[^']*'|"[^"]*")+/g,N=/^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;function A(e){return R.exec(e)?.[0]??""}function I(e){let n="";for(let t of R.exec(e)?.[1]?.match(D)??[]){if(t.startsWith("#"))break;if(!(N.test(n)||n.endsWith(","))&&("bash"===t||"sh"===t))return!0;n=t}return!1}var q=Symbol.for("pv"),O={},W=[],U=/^m(i|n|o|s|text|space)$/,H=Array.isArray,z=W.slice,F=Object.assign;function B(e){e&&e.parentNode&&e.remove()}function K(e,n,t,r,o){var a={type:e,props:n,key:t,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:q,__v:o||++i,__i:-1,__u:0};return!o&&s.vnode&&s.vnode(a),a}function J(e){return e.children}function V(e,n){this.props=e,this.context=n,this.__g=0}function G(e,n){if(null!=n){for(var t;n<e.__k.length;n++)if((t=e.__k[n])&&t.__e)return t.__e;if("function"!=typeof e.type||e.props.__P)return null}return e.__&&G(e.__,e.__i+1)}function Y(e){(8&e.__g||(e.__g|=8,r.push(e),a++))&&o==s.debounceRendering||((o=s.debounceRendering)||queueMicrotask)(Q)}function Q(){try{for(var e,n,t,i,c,d,h,u=1;r.length;)if(s.__k&&s.__k(),r.length>u&&r.sort(l),e=r.shift(),u=r.length,e&&8&e.__g&&(c=e.__P)&&(i=(n=e.__v).__e,d=[],h=[],(t=F({constructor:q},n)).__v=n.__v+1,s.vnode&&s.vnode(t),en(c,t,n,e.__n,c.namespaceURI,32&n.__u?[i]:null,d,i||G(n),32&n.__u,h),t.__v=n.__v,t.__.__k[t.__i]=t,es(d,t,h),n.__=n.__e=null,t.__e!=i))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(e){return e&&(t.__e=e.__e)})}finally{(a=r.length)&&(o||queueMicrotask)(Q)}}function X(e,n,t,s,i,r,o,a,l,c,d){var h,u,p,f,b,m,g,_=s.__k||W;for(H(n)||(n=[n]),l=function(e,n,t,s,i){var r,o,a,l,c,d,h,u,p,f=t.length,b=f,m=0,g=0,_=e.__k=Array(i);for(r=0;r<i;r++)null!=(o=n[r])&&"boolean"!=typeof o&&"function"!=typeof o?("object"!=typeof o||o.constructor===String?o=_[r]=K(null,o):H(o)?o=_[r]=K(J,{children:o}):o.constructor===q&&o.__b?o=_[r]=K(o.type,o.props,o.key,o.ref,o.__v):_[r]=o,l=r+m,o.__=e,o.__b=e.__b+1,a=null,~(c=o.__i=function(e,n,t,s){var i,r=e.key,o=e.type,a=n[t],l=a&&!(2&a.__u);if(null===a&&null==r||l&&r==a.key&&o==a.type)return t;if(s>+!!l){for(i=t-1;i>=0;i--)if((a=n[i])&&!(2&a.__u)&&r==a.key&&o==a.type)return i;for(i=t+1;i<n.length;i++)if((a=n[i])&&!(2&a.__u)&&r==a.key&&o==a.type)return i}return -1}(o,t,l,b))&&(b--,(a=t[c])&&(a.__u|=2)),a&&a.__v?(o.__u|=16,c==l-1?m--:c==l+1?m++:c!=l&&(c>l?m--:m++,g=1)):(~c||(i>f?m--:i<f&&m++),"function"!=typeof o.type&&(o.__u|=4))):_[r]=null;if(g){for(d=[],h=[],r=0;r<i;r++)if((o=_[r])&&16&o.__u){for(m=0,u=d.length;m<u;)d[p=m+u>>1]<o.__i?m=p+1:u=p;d[m]=o.__i,h[r]=m+1}for(m=d.length;r--;)h[r]&&(h[r]==m?m--:_[r].__u|=4)}if(b)for(r=0;r<f;r++)(a=t[r])&&!(2&a.__u)&&(a.__e==s&&(s=G(a)),er(a,a));return s}(t,n,_,l,m=n.length),h=0;h<m;h++)null!=(p=t.__k[h])&&(u=~p.__i&&_[p.__i]||O,p.__i=h,g=en(e,p,u,i,r,o,a,l,c,d),f=p.__e,(u.ref!=p.ref||8&u.__u)&&(u.ref&&ei(u.ref,null,p,u),p.ref&&d.push(p.ref,p.__c||f,p)),b=b||f,!(4&p.__u)||p.__v&&l&&l==u.__e&&"function"==typeof p.type?"function"==typeof p.type&&void 0!==g?l=g:f&&(l=f.nextSibling):l=function e(n,t,s,i){var r,o,a,l,c;if("function"==typeof n.type){if(n.props.__P)return t;if(r=n.__k)for(o=0;o<r.length;o++)(a=r[o])&&(a.__=n,t=e(a,t,s,!1));return t}for(t&&!t.parentNode&&(t=G(n))&&!t.parentNode&&(t=null),l=n.__e,c=t;c&&8==c.nodeType;)c=c.nextSibling;for(l!=c&&(!i&&s.moveBefore&&l.parentNode?s.moveBefore(l,t):s.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&8==t.nodeType&&!t.data.startsWith("$s"););return t}(p,l,e,!u.__v),u.__&&(u.__=u.__e=null),p.__u&=-21);return t.__e=b,l}function Z(e,n,t){null==t&&(t=""),"-"==n[0]?e.setProperty(n,t):e[n]=t}function ee(e,n,t,i,r){var o,a,l;if("style"==n)if("string"==typeof t)e.style.cssText=t;else{if("string"==typeof i&&(e.style.cssText=i=""),i)for(n in i)t&&n in t||Z(e.style,n);if(t)for(n in t)i&&t[n]===i[n]||Z(e.style,n,t[n])}else if("o"==n[0]&&"n"==n[1]){"function"!=typeof t&&(t=null),(e.__e||(e.__e={}))[n]=t,t&&"function"==typeof i||(a=u[n]||(u[n]=(l=n,function(e){var n=this.__e;if(n){if(n=n[l],null==e[c])e[c]=h++;else if(e[c]<this.__a[l])return;return n(s.event?s.event(e):e)}})),(e.__a||(e.__a={}))[n]=h,o=n!=(n=n.replace(d,"$1")),(n=n.slice(2))[0]<"a"&&(n=n.toLowerCase()),t?e.addEventListener(n,a,o):e.removeEventListener(n,a,o))}else{if("http://www.w3.org/2000/svg"==r)n=n.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if("width"!=n&&"height"!=n&&"href"!=n&&"list"!=n&&"form"!=n&&"tabIndex"!=n&&"download"!=n&&"rowSpan"!=n&&"colSpan"!=n&&"role"!=n&&"popover"!=n&&n in e)try{return void(e[n]=null==t?"":t)}catch(e){}if("function"==typeof t)return;null==t||!1===t&&"-"!=n[4]?e.removeAttribute(n):e.setAttribute(n,"popover"==n&&1==t?"":t)}}function en(e,n,t,i,r,o,a,l,c,d){var h,u,p,f,b,m,g,_,w,v,x,y,k,C,S,j,T,$,M=n.type;if(n.constructor!==q)return null;128&t.__u&&(c=32&t.__u,h=t.__c.__z)&&(n.__u|=c,u=o=[],8==h.nodeType?l=et(h,o):o.push(h),l=o[0]||l),(h=s.__b)&&h(n);e:if("function"==typeof M){p=a.length;try{if(_=n.props,w=(h=M.prototype)&&h.render,v=(h=M.contextType)&&i[h.__c],x=h?v?v.props.value:h.__:i,(f=t.__c)?(n.__c=f,2&f.__g&&(f.__g|=1)):(w?n.__c=f=new M(_,x):(n.__c=f=new V(_,x),f.constructor=M,f.render=eo),v&&v.sub(f),f.state||(f.state={}),f.__n=i,f.__g|=8,f.__h=[],f.__k=[]),w&&(f.__s||(f.__s=f.state),M.getDerivedStateFromProps&&(f.__s==f.state&&(f.__s=F({},f.__s)),F(f.__s,M.getDerivedStateFromProps(_,f.__s)))),b=f.props,m=f.state,f.__v=n,t.__c){if(_!==b&&w&&!M.getDerivedStateFromProps&&f.componentWillReceiveProps&&f.componentWillReceiveProps(_,x),n.__v==t.__v&&!(8&f.__g)||!(4&f.__g)&&f.shouldComponentUpdate&&!1===f.shouldComponentUpdate(_,f.__s,x)){n.__v!=t.__v&&(f.props=_,f.state=f.__s,f.__g&=-9),n.__e=t.__e,n.__k=t.__k,n.__k.some(function(e){e&&(e.__=n)}),W.push.apply(f.__h,f.__k),f.__k=[],f.__h.length&&a.push(f),l=G(t);break e}f.componentWillUpdate&&f.componentWillUpdate(_,f.__s,x),w&&f.componentDidUpdate&&f.__h.push(function(){f.componentDidUpdate(b,m,g)})}else w&&!M.getDerivedStateFromProps&&f.componentWillMount&&f.componentWillMount(),w&&f.componentDidMount&&f.__h.push(f.componentDidMount);f.context=x,f.props=_,f.__P=e,f.__g&=-5,y=s.__r,k=w?1:25;do f.__g&=-9,y&&y(n),h=f.render(f.props,f.state=f.__s,f.context);while(8&f.__g&&--k);w&&(W.push.apply(f.__h,f.__k),f.__k=[]),f.state=f.__s,f.getChildContext&&(i=F({},i,f.getChildContext())),w&&t.__c&&f.getSnapshotBeforeUpdate&&(g=f.getSnapshotBeforeUpdate(b,m)),C=h&&h.type===J&&null==h.key?h.props.children:h,_.__P&&(h=l,r=(e=_.__P).namespaceURI,c=o=null,t.props&&t.props.__P!=e&&(t.__k.some(function(e){e&&er(e,e)}),t.__k=null),l=t.__k&&G(t,0)),l=X(e,C,n,t,i,r,o,a,l,c,d),_.__P&&(n.__e=null,l=h),n.__u&=-161,u&&u.some(B),f.__h.length&&a.push(f),1&f.__g&&(f.__g&=-4)}catch(e){if(a.length=p,n.__v=null,c||o)if(e&&e.then){if(n.__u|=128|c,o){for(~(T=o.indexOf(l||void 0))||(T=o.length);($=o[T-1])&&8==$.nodeType;)T--;for(;T<o.length;T++)if($=o[T])if(o[T]=null,S){if($==j)break}else{if(8!=$.nodeType)break;$.data.startsWith("$s")&&(j=et(S=$))}}if(!S){for(;l&&8==l.nodeType&&l.nextSibling;)l=l.nextSibling;S=l}(h=et(S=n.__c.__z||(n.__c.__z=S)))?(n.__e=S,l=h):n.__e=l,l=l&&l.nextSibling}else o&&o.some(B);else n.__e=t.__e;n.__k||(n.__k=t.__k||[]),n.__k.some(function(e){e&&(e.__=n)}),e&&e.then||function e(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(e))}(n),(h=t.__c)&&h.__v!=n&&((n.__c=h).__v=n),s.__e(e,n,t)}}else l=n.__e=function(e,n,t,i,r,o,a,l,c,d){var h,u,p,f,b,m,g,_,w=t.props||O,v=n.props,x=n.type;if("svg"==x?r="http://www.w3.org/2000/svg":"math"==x?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),o){for(h=0;h<o.length;h++)if((b=o[h])&&(x?b.localName==x:3==b.nodeType)){e=b,o[h]=null;break}}if(!e){if(_=d.ownerDocument||document,!x)return _.createTextNode(v);e=_.createElementNS(r,x,v.is?v:d),l&&(s.__m&&s.__m(n,o),l=!1),o=null}if(x){if(d="template"==x&&e.content||e,o="textarea"==x&&null!=v.defaultValue?null:o&&z.call(d.childNodes),!l&&o)for(w={},h=0;h<e.attributes.length;h++)w[(b=e.attributes[h]).name]=b.value;for(h in w)b=w[h],"dangerouslySetInnerHTML"==h?p=b:"children"==h||h in v||"value"==h&&"defaultValue"in v||"checked"==h&&"defaultChecked"in v||ee(e,h,null,b,r);for(h in v)b=v[h],"children"==h?f=b:"dangerouslySetInnerHTML"==h?u=b:"value"==h?m=b:"checked"==h?g=b:l&&"function"!=typeof b||w[h]===b||ee(e,h,b,w[h],r);u?(l||p&&(u.__html==p.__html||u.__html==e.innerHTML)||(e.innerHTML=u.__html),n.__k=[]):(p&&(e.textContent=""),("foreignObject"==x||"http://www.w3.org/1998/Math/MathML"==r&&U.test(x))&&(r="http://www.w3.org/1999/xhtml"),X(d,f,n,t,i,r,o,a,o?o[0]:t.__k&&G(t,0),l,c),o&&o.some(B)),l&&"textarea"!=x||(h="value","progress"==x&&null==m?e.removeAttribute(h):null==m||m===e[h]&&("progress"!=x||m)||ee(e,h,m,w[h],r),h="checked",null!=g&&g!=e[h]&&ee(e,h,g,w[h],r))}else w===v||l&&e.data==v||(e.data=v);return e}(t.__e,n,t,i,r,o,a,c,d,e);return(h=s.diffed)&&h(n),l}function et(e,n){if(e&&8==e.nodeType&&e.data.startsWith("$s"))for(var t=1;e=e.nextSibling;){if(8==e.nodeType){if(e.data.startsWith("$s"))t++;else if(e.data.startsWith("/$s")&&!--t)return e}n&&n.push(e)}}function es(e,n,t){for(var i=0;i<t.length;)ei(t[i++],t[i++],t[i++]);s.__c&&s.__c(n,e),e.some(function(n){try{e=n.__h,n.__h=[],e.some(function(e){e.call(n)})}catch(e){s.__e(e,n.__v)}})}function ei(e,n,t,i){try{"function"==typeof e?n?n.__x=e(n)||1:i&&(i=i.__c||i.__e)&&(n=i.__x)&&(i.__x=null,"function"==typeof n?n():e(null)):e.current=n}catch(e){s.__e(e,t)}}function er(e,n,t){var i,r,o,a;if(s.unmount&&s.unmount(e),(i=e.ref)&&(!i.current||i.current==e.__e)&&ei(i,null,n,e),i=e.__c){if(i.componentWillUnmount)try{i.componentWillUnmount()}catch(e){s.__e(e,n)}i.__P=i.__n=null}if(i=e.__k)for(a=0;a<i.length;a++)i[a]&&er(i[a],n,"function"!=typeof e.type||t&&!e.props.__P);t||((i=e.__c)&&(i=i.__z)&&(r=et(i,o=[]))&&(i==e.__e&&o.some(B),B(r),B(i)),B(e.__e)),e.__e=e.__c=e.__=null}function eo(e,n,t){return this.constructor(e,t)}function ea(e,n){var t,i,r,o;s.__&&s.__(e,n),9==n.nodeType&&(n=n.documentElement),i=(t=e&&32&e.__u)?null:n.__k,n.__k=K(J,{children:[e]}),r=[],o=[],en(n,n.__k,i||O,O,n.namespaceURI,i?null:n.firstChild?z.call(n.childNodes):null,r,i?i.__e:n.firstChild,t,o),es(r,n.__k,o),n.__k.props.children=null}s={__e:function(e,n,t,s){for(var i,r,o;n=n.__;)if((i=n.__c)&&(n=i.__v)&&!(1&i.__g)){i.__g|=4;try{if((o=(r=i.constructor)&&r.getDerivedStateFromError)&&i.setState(r.getDerivedStateFromError(e)),i.componentDidCatch&&(i.componentDidCatch(e,s||{}),o=1),o&&8&i.__g)return void(i.__g|=2)}catch(n){e=n}}throw a=0,e}},i=0,V.prototype.setState=function(e,n){var t=this.__s;t&&t!=this.state||(t=this.__s=F({},this.state)),"function"==typeof e&&(e=e(F({},t),this.props)),e&&(F(t,e),this.__v&&(n&&this.__k.push(n),Y(this)))},V.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),Y(this))},V.prototype.render=J,r=[],a=0,l=function(e,n){return e.__v.__b-n.__v.__b},c=Symbol(),d=/(PointerCapture)$|Capture$/i,h=0,u={};var el=Object.is,ec=0,ed=[],eh=[],eu=s,ep=eu.__r,ef=eu.diffed,eb=eu.__c,em=eu.unmount;function eg(e){var n=p++;eu.__h&&eu.__h(f,n,ec||e),ec=0;var t=f.__H||(f.__H={__:[],__h:[]});return t.__[n]||(t.__[n]={})}function e_(e){return ec=1,ew(eE,e)}function ew(e,n,t){var s,i=eg(2);return i.t=e,i.__c||(i.__=[t?t(n):eE(void 0,n),function(e){var n=(i.__N||i.__)[0],t=i.t(n,e);el(n,t)||(i.__N=[t,i.__[1]],i.__c.setState({}))}],i.__c=f,f.__f||(f.__f=!0,f.shouldComponentUpdate=(s=f.shouldComponentUpdate,function(e,n,t){var i=this.__H;if(!i)return!0;var r=!1,o=this.props!=e;if(i.__.some(function(e){e.__N&&(r=!0,el(e.__[0],e.__N[0])||(o=!0))}),s){var a=s.call(this,e,n,t);return r?a||o:a}return!r||o}))),i.__}function ev(e,n){var t=eg(3);!eu.__s&&eM(t.__H,n)&&(t.__P=!0,t.__=e,t.u=n,f.__H.__h.push(t))}function ex(e,n){var t=eg(4);!eu.__s&&eM(t.__H,n)&&(t.__P=!1,t.__=e,t.u=n,f.__h.push(t))}function ey(e){var n,t,s;return ec=5,n=function(){return{current:e}},t=[],eM((s=eg(7)).__H,t)&&(s.__=n(),s.__H=t),s.__}function ek(e){for(var n,t=[];n=eh.shift();)try{eT(n)}catch(s){e?eu.__e(s,{__:(n=n.__P)&&n.__v}):(n.__c=function(){throw s},t.push(n))}eh=t}function eC(){var e;do for(ek(1);e=ed.shift();){var n=e.__H;if(e.__P&&n)try{n.__h.some(eT),n.__h.some(e$),n.__h=[]}catch(t){n.__h=[],eu.__e(t,e.__v)}}while(eh.length)}eu.__k=ek,eu.__r=function(e){ep&&ep(e);var n=e.__c,t=n.__H;t&&(f==n?n.__h=[]:(t.__h.some(eT),t.__h.some(e$)),t.__h=[],t.__.some(function(e){e.__N&&(e.__=e.__N),e.u=e.__N=void 0})),f=n,p=0},eu.diffed=function(e){ef&&ef(e);var n=e.__c;n&&n.__H&&(n.__H.__h.length&&ej(ed.push(n)),n.__H.__.some(function(e){e.u&&(e.__H=e.u)})),f=null},eu.__c=function(e,n){n.some(function(e){try{e.__h.some(eT),e.__h=e.__h.filter(function(e){return!e.__||e$(e)})}catch(n){e.__h=[function(){throw n}]}}),eb&&eb(e,n)},eu.unmount=function(e){em&&em(e);var n,t,s=e.__c;s&&s.__H&&(s.__H.__.some(function(s){try{if(s.__P&&s.__c){if(void 0===t){for(t=e.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}s.__P=t,ej(eh.push(s))}else eT(s)}catch(e){n=e}}),s.__H=void 0,n&&eu.__e(n,s.__v))};var eS="function"==typeof requestAnimationFrame;function ej(e){1!=e&&b==eu.requestAnimationFrame||((b=eu.requestAnimationFrame)||function(e){var n=function(){clearTimeout(t),eS&&cancelAnimationFrame(s),setTimeout(e)},t=setTimeout(n,35),s=eS&&requestAnimationFrame(n)})(eC)}function eT(e){var n=e.__c;"function"==typeof n&&(e.__c=void 0,n())}function e$(e){e.__c=e.__()}function eM(e,n){return!e||e.length!=n.length||n.some(function(n,t){return!el(n,e[t])})}function eE(e,n){return"function"==typeof n?n(e):n}function eP(e){return String(e<10?Math.round(10*e)/10:Math.round(e))}function eL(e){let[n,t]=[e,"B"];for(let e of["kB","MB","GB","TB"]){if(n<1e3)break;[n,t]=[n/1024,e]}return`${eP(n)} ${t}`}function eR(e){return e>0&&e<.9995?`${Math.round(1e3*e)} ms`:`${eP(e)} s`}function eD(e){return new Date(1e3*e).toLocaleTimeString([],{hourCycle:"h23"})}function eN(e,n,t=`${n}s`){return`${e.toLocaleString("en")} ${1===e?n:t}`}var eA=new Set,eI=-400,eq=!1;function eO(e){(e instanceof KeyboardEvent?e.repeat:e.detail>1)?eq&&(e.preventDefault(),e.stopImmediatePropagation()):eq=!1}for(let e of["keydown","mousedown","click","dblclick"])window.addEventListener(e,eO,{capture:!0});function eW(){for(let e of([eI,eq]=[performance.now(),!0],[...eA]))e()}var eU=Symbol.for("pv"),eH=0;function ez(e,n,t,i,r,o){n||(n={});var a,l,c=n;if("ref"in c&&"function"!=typeof e)for(l in c={},n)"ref"==l?a=n[l]:c[l]=n[l];var d={type:e,props:c,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:eU,__v:--eH,__i:-1,__u:0};return(r||o)&&(d.__source=r,d.__self=o),s.vnode&&s.vnode(d),d}var eF="The sandbox is not running. A cell, or Start, starts it.";function eB({children:e}){return ez("div",{class:"nbs-empty",children:e})}function eK({kind:e,onClick:n,means:t,instant:s,...i}){return ez("button",{class:`nbs-button nbs-${e??"plain"}`,...function({onClick:e,means:n="",instant:t=!1}){let[,s]=ew(e=>e+1,0),i=()=>s(void 0),r=ey({means:n,since:performance.now(),isBusy:!1}).current;r.means!==n&&([r.means,r.since]=[n,performance.now()]);let o=()=>t?0:Math.max(r.since,eI)+400-performance.now(),a=o();return ex(()=>{let e=a>0?window.setTimeout(i,Math.ceil(a)):void 0;return eA.add(i),()=>{window.clearTimeout(e),eA.delete(i)}}),{type:"button","aria-disabled":r.isBusy||a>0,onClick:async n=>{if(t)return eq=!0,void e();if(!(n.detail>1||r.isBusy||o()>0)){r.isBusy=!0,eW();try{await e()}finally{[r.isBusy,r.since]=[!1,performance.now()],i()}}}}}({onClick:n,means:t,instant:s}),...i})}function eJ(e){return ez("input",{type:"text","aria-label":e.name,placeholder:e.hint??e.name,spellcheck:!1,value:e.value,onInput:n=>e.onInput(n.currentTarget.value),onKeyDown:({key:e,isComposing:n,currentTarget:t})=>{"Enter"!==e||n||t.nextElementSibling.click()}})}function eV({text:e}){let n=[...e];return ez("span",{class:"nbs-name nbs-code",title:e,children:[ez("span",{children:n.slice(0,-14).join("")}),ez("span",{children:n.slice(-14).join("")})]})}function eG({good:e,children:n}){return ez("span",{class:`nbs-badge nbs-${e?"on":"bad"}`,children:n})}function eY(e){if(!e.rows.length)return ez(eB,{children:e.empty});let n=Object.values(e.columns).map(e=>e.replace(/\w+/g,"nbs-$&"));return ez("table",{children:[ez("thead",{children:ez("tr",{children:Object.keys(e.columns).map((e,t)=>ez("th",{class:n[t],children:e}))})}),ez("tbody",{children:e.rows.map(e=>ez("tr",{children:e.map((e,t)=>ez("td",{class:n[t],children:e}))}))})]})}var eQ=class extends g.Dialog{get yeses(){return[...this.node.querySelectorAll(".jp-mod-accept")]}resolve(e){e&&this.yeses[0]?.hasAttribute("aria-disabled")||(eW(),super.resolve(e))}onAfterAttach(e){for(let n of(super.onAfterAttach(e),this.yeses))n.setAttribute("aria-disabled","true"),window.setTimeout(()=>n.removeAttribute("aria-disabled"),400)}};async function eX({text:e,verb:n},t="Cancel"){return await eZ(e,[g.Dialog.warnButton({label:n})],t)===0}async function eZ(e,n,t){let s=new S.Widget;for(let n of(s.addClass("nbs-question"),e.split("\n"))){let e=n.startsWith(" ")?"nbs-named":"",t=`${n.trimStart()}
`;s.node.append(Object.assign(document.createElement("div"),{className:e,textContent:t}))}let i=new eQ({title:"nb-sandbox asks",body:s,buttons:[g.Dialog.cancelButton({label:t}),...n],defaultButton:0});i.addClass("nbs-dialog");let{button:r}=await i.launch();return r.accept?n.findIndex(e=>e.label===r.label):-1}var e0=new WeakMap,{execute:e1}=C.CodeCell;function e2(e,n){for(let t of(e0.get(e)===n&&e0.delete(e),n.waiting.splice(0)))t()}C.CodeCell.execute=async(e,n,...t)=>{let s=e0.get(n);if(s?.isDue&&s.cell===e)e2(n,s);else if(s){let n=e.model.sharedModel.getSource();if(e.model.executionState="running",await new Promise(e=>s.waiting.push(e)),e.isDisposed||(e.model.executionState="idle",s.isDropped||e.model.sharedModel.getSource()===n||(s.isDropped=!0,g.Notification.warning("A cell was edited while it waited, so it and the cells behind it were not run.",{autoClose:8e3})),s.isDropped))return}return e1(e,n,...t)};var e3=e=>g.Notification.warning(P(e),{autoClose:8e3});function e8({model:e,run:n}){let t=n?.running&&n.clock;if(!t)return ez(J,{children:"sandbox"});let s=Math.max(t.limit,60),i={cell:n.id,call:t.number,seconds:s};return ez(J,{children:["sandbox \xb7 ",function({elapsed:e,limit:n}){return`${Math.floor(e)} s${n?` of ${eR(n)}`:""}`}(t),n.canExtend&&t.limit>0&&ez(eK,{class:"",title:"Give this run more time","aria-label":`Give this cell ${eR(s)} more`,means:`${t.number} ${t.limit}`,onClick:()=>e.link.request("more_time",i).catch(e3),children:["+",eR(s)]})]})}function e6(e){let{question:n,running:t}=e.run;return n?ez(e4,{...e},n.key):t?null:ez(e5,{...e})}function e4({model:e,run:n}){let t=t=>e.link.request("answer",{cell:n.id,key:n.question?.key,agrees:t}).catch(e3);return ez(J,{children:[ez("div",{class:"nbs-question",role:"alert",children:["nb-sandbox asks: ",n.question?.text]}),ez(eK,{class:"jp-mod-styled jp-mod-reject",onClick:()=>t(!1),children:"Refuse"}),ez(eK,{class:"jp-mod-styled jp-mod-warn",onClick:()=>t(!0),children:"Allow"})]})}function e5({model:e,cell:n,run:t}){let[s,i]=e_(null),[r,o]=e_({text:"",hasFailed:!1}),{content:a,sessionContext:l}=e.panel,c=n.model.sharedModel,d=async()=>{a.deselectAll(),a.activeCellIndex=a.widgets.indexOf(n),a.activeCell===n&&await v.NotebookActions.run(a,l)},h=s??t.offers;return h.length||r.text?ez(J,{children:[h.map(({key:r,label:a,reruns:h})=>ez(eK,{class:"jp-mod-styled jp-mod-accept",onClick:()=>s||(async(s,r)=>{i(t.offers),o({text:"",hasFailed:!1});try{await async function(e,n,t,s){if(e0.has(e))throw Error("Another cell's button is working. Wait for it.");let i={cell:n,isDue:!1,isDropped:!1,waiting:[]};e0.set(e,i);try{i.isDue=await t()}catch(n){throw i.isDropped=n instanceof E,e2(e,i),n}(i.isDue?s():Promise.resolve()).finally(()=>e2(e,i))}(l,n,()=>(async(s,i)=>{let r=A(c.getSource()),a={cell:t.id,key:s,header:r},l=await e.link.request("take_offer",a,{ask:eX});if(n.isDisposed)return!1;let d=A(c.getSource());return i&&(d||!e.needsHeader)?(l.text&&g.Notification.info(l.text,{autoClose:8e3}),d===r&&l.header!==r&&c.updateSource(0,d.length,l.header),!0):(o({text:l.text,hasFailed:!1}),!1)})(s,r),d)}catch(e){e instanceof M||o({text:P(e),hasFailed:!0})}finally{i(null)}})(r,h),children:h?`${a} and run again`:a},r)),ez("span",{role:"status",class:r.hasFailed?"nbs-failed":"",children:s?"Working…":r.text})]}):null}var e9="nb_sandbox_mark";function e7(e){void 0!==e.getMetadata(e9)&&e.deleteMetadata(e9)}var ne=class{constructor(e){this.model=e,this.decorations=new WeakMap,this.followed=new WeakSet,this.isDue=!1;let{panel:n,link:t}=e,s=()=>this.drawSoon(),i=(t,{notebook:i,cell:r})=>{if(i===n.content&&r instanceof C.CodeCell)for(let t of((async function(e,n){let t=n.outputArea.future,s=e.hasSandboxedKernel,i=await t?.done.catch(()=>void 0);if(!i||n.isDisposed||n.outputArea.future!==t)return;let{payload:r=[],execution_count:o}=i.content;(s||r.some(({source:e})=>"nb-sandbox"===e))&&o&&o===n.model.executionCount&&e.choice.stamp?n.model.setMetadata(e9,`${e.choice.stamp}:${o}`):e7(n.model)})(e,r).then(s),r.outputArea.widgets.filter(nn)))t.dispose(),n.sessionContext.session?.kernel?.removeInputGuard()},r=t.subscribe(s);e.onChoice=s,v.NotebookActions.executed.connect(i),n.content.cellInViewportChanged.connect(s),n.context.model.cells.changed.connect(s),n.disposed.connect(()=>{r(),v.NotebookActions.executed.disconnect(i)})}drawSoon(){this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.model.panel.isDisposed||this.draw()}))}draw(){let{panel:e,link:n,choice:t}=this.model,s=new Map(n.state?.cells.map(e=>[e.id,e]));for(let n of e.content.widgets){if(!(n instanceof C.CodeCell))continue;this.follow(n);let e=s.get(n.model.id),i=!!e?.running||function(e,n){let[t,s]=String(e.getMetadata(e9)).split(":");return t===n&&s===String(e.executionCount)}(n.model,t.stamp);!n.isPlaceholder()&&(i||this.decorations.has(n))&&this.decorate(n,i,i?e:void 0)}}follow(e){if(this.followed.has(e))return;this.followed.add(e);let{model:n}=e;n.metadataChanged.connect(()=>this.drawSoon()),n.stateChanged.connect((e,{name:t,newValue:s})=>{"executionCount"===t&&(null===s&&e7(n),this.drawSoon())})}decorate(e,n,t){let s=this.decorations.get(e)??this.attach(e),{mark:i,bar:r}=s;e.toggleClass("nbs-sandboxed",n),i.hidden=!n;let o=JSON.stringify(t??null);s.drawn!==o&&(s.drawn=o,ea(ez(e8,{model:this.model,run:t}),i),ea(t?ez(e6,{model:this.model,cell:e,run:t}):null,r.node),t?.question&&t.question.key!==s.asked&&(s.asked=t.question.key,this.model.panel.content.scrollToCell(e,"end")))}attach(e){let n=document.createElement("span");n.className="nbs-cell-mark",n.title="This cell's output came from a sandbox",e.inputArea?.parent?.node.append(n);let t=new S.Widget;t.addClass("nbs-offers"),e.layout.addWidget(t);let s={mark:n,bar:t,drawn:""};return this.decorations.set(e,s),s}};function nn(e){return e.hasClass("jp-OutputArea-stdin-item")}var nt=new $.LabIcon({name:"nb-sandbox:icon",svgstr:'<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>'}),ns="nb-sandbox";function ni(e,n=""){return e.specs?.kernelspecs[n.toLowerCase()]?.metadata?.nb_sandbox!==void 0}var nr=class{constructor(e,n){this.panel=e,this.onChange=n,this.stamp="",this.badge=new S.Widget,this.asked=0;let{context:t,sessionContext:s}=e;this.badge.addClass("nbs-badge"),this.badge.node.title="This notebook runs only in a sandbox, until you choose another kernel",this.badge.node.append(nt.element({tag:"span"}),"Sandboxed"),this.badge.hide();let i=()=>void this.refresh().catch(console.warn);t.pathChanged.connect(i),s.kernelChanged.connect(i),t.ready.then(()=>{e.isDisposed||(e.toolbar.insertAfter("spacer","nb-sandbox-badge",this.badge),i())});let r=s.changeKernel.bind(s);s.changeKernel=(e={})=>this.changeKernel(e,r)}async refresh(){let e=++this.asked,n=await (await this.request("GET")).json();e!==this.asked||this.panel.isDisposed||(this.isSandboxed=n.sandboxed,this.stamp=n.stamp,this.badge.setHidden(!n.sandboxed),this.onChange())}async changeKernel(e,n){let{context:t,sessionContext:s,title:i}=this.panel,{specsManager:r,kernelManager:o}=s,a=[...o?.running()??[]],l=a.find(({id:n})=>n===e.id)?.name??e.name;if(await this.refresh().catch(console.warn),!this.isSandboxed||ni(r,l))return n(e);let c=r.specs?.kernelspecs[l??""]?.display_name??"that kernel",d=`Take ${i.label} out of the sandbox?
In ${c}, its cells run on this machine with all of your access, and script that is saved in its file can run when it is next opened.`;if(!await eX({text:d,verb:"Leave the sandbox"},"Stay in the sandbox"))return s.session?.kernel??n({name:ns});t.model.deleteMetadata("kernelspec");try{await this.request("DELETE")}catch(e){return await (0,g.showErrorMessage)("It is still sandboxed",P(e)),s.session?.kernel??null}s.kernelPreference={...s.kernelPreference,name:l};let h=await n(e);return await h?.spec,t.contentsModel?.writable&&t.save(),h}async request(e){let{context:n,sessionContext:t}=this.panel,s=t.sessionManager.serverSettings??T.ServerConnection.makeSettings(),i=j.URLExt.encodeParts(n.localPath),r=j.URLExt.join(s.baseUrl,"nb-sandbox/notebooks",i),o=await T.ServerConnection.makeRequest(r,{method:e},s);if(!o.ok)throw await T.ServerConnection.ResponseError.create(o);return o}},no=/^(?:files|notebooks|tree|(?:lab|doc)\/(?:workspaces\/[^/]+\/)?tree)\/([^?#]+\.ipynb)(?:[?#]|$)/,na="on"===j.PageConfig.getOption("nbSandboxRelay"),nl=class{constructor(){this.link=new L(e=>this.socket?.send(JSON.stringify(e))),this.socket=null,this.kernel=null,this.retry=0}follow(e){e&&e===this.kernel||(this.kernel?.statusChanged.disconnect(this.onStatus,this),this.close(),this.link.receive({type:"connected"===this.link.presence?"gone":"absent"}),this.kernel=e,e?.statusChanged.connect(this.onStatus,this),this.open())}dispose(){this.follow(null)}onStatus(e,n){["restarting","autorestarting","dead"].includes(n)&&"connected"===this.link.presence&&this.lose(0)}lose(e=2e3){this.close(),"connected"===this.link.presence&&this.link.receive({type:"gone"}),this.retry=window.setTimeout(()=>this.open(),e)}open(){let e=this.kernel;if(!e||e.isDisposed||"dead"===e.status)return;let n=e.serverSettings,t=n.appendToken&&n.token,s=j.URLExt.join(n.wsUrl,"nb-sandbox/kernels",e.id);this.socket=new n.WebSocket(t?`${s}?token=${encodeURIComponent(t)}`:s),this.socket.onmessage=e=>this.link.receive(JSON.parse(e.data)),this.socket.onclose=()=>this.lose()}close(){window.clearTimeout(this.retry),this.socket&&(this.socket.onmessage=this.socket.onclose=null),this.socket?.close(),this.socket=null}},nc=`#nb-sandbox-sidebar {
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
`,nd=class{constructor(e){this.link=e,this.notification="",this.message="",this.offered=""}draw(){let e=this.link.state?.cells.find(e=>""===e.id);e?.running?e.building&&e.building!==this.message&&this.show(e.building):this.dismiss();let n=e?.failure?e.offers.map(e=>e.key).join():"";e&&n&&n!==this.offered&&(this.offered=n,this.offer(e))}dismiss(){this.notification&&g.Notification.dismiss(this.notification),this.notification=this.message=""}show(e){this.message=e;let n=()=>void this.link.request("stop",{calls:[],tasks:[],build:!0});this.notification?g.Notification.update({id:this.notification,message:e}):this.notification=g.Notification.emit(e,"in-progress",{autoClose:!1,actions:[{label:"Stop",callback:n}]})}async offer({failure:e,offers:n}){let t=n.map(({label:e})=>g.Dialog.okButton({label:e})),s=n[await eZ(e,t,"Not now")];try{s&&await this.link.request("take_offer",{cell:"",key:s.key},{ask:eX})}catch(e){if(e instanceof M||e instanceof E)return;g.Notification.warning(P(e),{autoClose:!1})}}},nh=`exec(${JSON.stringify('"""What an open sidebar runs in a plain kernel, to load the magics as a first %%sandbox would.\n\nNobody has asked for it, and the notebook\'s folder may be a stranger\'s. So that folder is off\n``sys.path`` meanwhile. In a kernel that has run no cell it stays off until the kernel next runs\ncode, since the sidebar\'s requests import more.\n"""\n\nimport sys\n\nfrom IPython import get_ipython\n\nshell = get_ipython()\nplaces = [place for place, folder in enumerate(sys.path) if folder == ""]\n\n\ndef put_back():\n    shell.events.unregister("pre_execute", put_back)\n    for place in places:\n        sys.path.insert(place, "")\n\n\nshell.events.register("pre_execute", put_back)\nsys.path[:] = [folder for folder in sys.path if folder != ""]\ntry:\n    import nb_sandbox\n\n    nb_sandbox.load_ipython_extension(shell)\nfinally:\n    if shell.execution_count > 1:\n        put_back()\n')}, {})`;function nu(e){let n=new nl,t=()=>n.follow(e.session?.kernel??null);return e.kernelChanged.connect(t),e.session?.kernel&&t(),[n.link,()=>{e.kernelChanged.disconnect(t),n.dispose()}]}var np=class{constructor(e){this.panel=e,this.onChoice=()=>void 0,this.onLine="",this.kernel="",this.ended="",this.warning="",this.hasLoaded=!1;let[n,t]=nu(e.sessionContext);this.link=n,this.choice=new nr(e,()=>this.onChoice());let s=new nd(n),i=n.subscribe(()=>{s.draw(),this.onState()}),r=e.sessionContext;r.statusChanged.connect((e,n)=>{["restarting","autorestarting","dead"].includes(n)?this.onKernelEnded():this.load()}),r.kernelChanged.connect(()=>{this.onKernelEnded(),this.ended=""}),r.propertyChanged.connect(()=>n.watch(n.isWatched)),e.disposed.connect(()=>{i(),t(),s.dismiss(),this.onLine="",this.endWarning()})}get hasSandboxedKernel(){let{specsManager:e,session:n}=this.panel.sessionContext;return ni(e,n?.kernel?.name)}get needsHeader(){let e=this.link.state;return!e||!(e.sandboxedKernel||e.onLine)}watch(e){this.link.watch(e),this.load()}load(){let e=this.panel.sessionContext.session?.kernel;this.link.isWatched&&"connected"!==this.link.presence&&!this.hasLoaded&&e?.status==="idle"&&(this.hasLoaded=!0,e.info.then(({implementation:n,language_info:t})=>{"ipython"!==n||"python"!==t.name||e.isDisposed||e.requestExecute({code:"",silent:!0,stop_on_error:!1,user_expressions:{load:nh}})}))}onKernelEnded(){this.hasLoaded=!1,this.warnIfItWasOn()}onState(){"connected"===this.link.presence?this.hasLoaded=!1:this.load();let{state:e}=this.link;e&&e.kernel!==this.ended&&([this.kernel,this.onLine]=[e.kernel,e.onLine],e.onLine&&this.endWarning())}warnIfItWasOn(){let e=this.onLine;if(!e)return;[this.ended,this.onLine]=[this.kernel,""];let n=()=>this.panel.sessionContext.session?.kernel?.requestExecute({code:e,store_history:!1});window.setTimeout(()=>{this.panel.isDisposed||(this.endWarning(),this.warning=g.Notification.warning(`%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,{autoClose:!1,actions:[{label:"Turn it on again",callback:n}]}))})}endWarning(){this.warning&&g.Notification.dismiss(this.warning),this.warning=""}},nf=class{constructor(e,n,t){this.node=e,this.lead=t,this.outer=document.createElement("iframe"),this.note=document.createElement("div"),this.lacks=new Set,this.failure="",this.onMessage=({source:e,data:n})=>{let{inner:t}=this;if(!n||!t||e!==t&&e?.parent!==t)return;let{height:s,lacks:i,failure:r,isDrawn:o}=n;"number"==typeof s&&(this.outer.style.height=`${Math.min(s,2e4)}px`),"string"==typeof i&&this.lacks.size<=5&&this.lacks.add(nm(i)),this.tell("string"==typeof r?`It failed: ${nm(r)}`:this.failure),o&&(this.node.dataset.drawn=""),this.onReport?.(n)},e.classList.add("nbs-frame","tex2jax_ignore","mathjax_ignore"),this.outer.style.height=`${n}px`,this.note.className="nbs-frame-note",this.note.role="status",nb(this.outer,""),e.replaceChildren(this.outer,this.note),window.addEventListener("message",this.onMessage)}load({policy:e,allows:n,html:t}){let s=nb(document.createElement("iframe"),n);s.style.cssText="display:block;width:100%;height:100vh;border:0",s.srcdoc=`<!DOCTYPE html><style>body{margin:0;font-family:sans-serif}</style>${t}`,nb(this.outer,n).srcdoc=`<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="${e}"><meta http-equiv="x-dns-prefetch-control" content="off"><body style="margin:0">${s.outerHTML}`}send(e){this.lacks.clear(),this.tell(""),delete this.node.dataset.drawn,this.inner?.postMessage(e,"*")}tell(e){this.failure=e;let n=[...this.lacks].slice(0,5).join("; "),t=this.lacks.size>5?", and more":"";this.note.textContent=`${n&&`${this.lead} ${n}${t}.`} ${e}`.trim()}collapse(){this.outer.style.height="0"}dispose(){window.removeEventListener("message",this.onMessage)}get inner(){let e=this.outer.contentWindow;return e?.length?e[0]:void 0}};function nb(e,n){return e.setAttribute("sandbox",n),Object.assign(e,{referrerPolicy:"no-referrer",title:"Sandboxed output"})}function nm(e){return e.length>300?`${e.slice(0,300)}…`:e}var ng={plotly:450,vega:350};function n_(e){return"plotly"===e.grammar?"plotly":"vega"}var nw=class{constructor(e,n){this.chart=n,this.theme=new MutationObserver(()=>this.isDark!==nv()&&this.draw()),this.isDark=nv(),this.hasLibrary=!1,this.library=n_(n),this.frame=new nf(e,ng[this.library],"A sandbox's chart can't use the network, so this one lacks:")}async start(e){let{frame:n,library:t}=this,s=window.setTimeout(()=>n.tell("Fetching the library…"),1500);try{let s=await e(t);n.onReport=({isReady:e})=>e&&this.draw(s)}catch(e){return n.collapse(),n.tell(P(e))}finally{window.clearTimeout(s)}let i=crypto.getRandomValues(new Uint32Array(4)).join(""),r=`default-src 'none'; script-src 'nonce-${i}' ${"plotly"===t?"'unsafe-eval'":""};style-src 'unsafe-inline'; img-src data: blob:; connect-src data: blob:; worker-src blob:;form-action 'none'; base-uri 'none'`,o=`<body><script nonce="${i}">"use strict";(()=>{var f="#111",i="#e0e0e0",L=/(bgcolor|"background)":|"fill":\\{|"(black|#000(000)?|rgba?\\(0, ?0, ?0[,)].*?)"/i;function g(e){return L.test(JSON.stringify(e))}function u(e,t){e.style.background=t?f:"#fff",e.style.color=t?i:"#000",e.style.colorScheme=t?"dark":"light"}var N="nested";function s(e){(window.name===N?parent:window).parent.parent.postMessage(e,"*")}var v=0;function w(){let e=document.documentElement,t=Math.ceil(e.getBoundingClientRect().height)+innerHeight-e.clientHeight;t!==innerHeight&&t-innerHeight!==v&&s({height:t}),v=t-innerHeight}function p(e){s({lacks:/^https?:\\/\\/[^/]+/.exec(e)?.[0]??e})}document.addEventListener("securitypolicyviolation",({blockedURI:e})=>p(/^(inline|eval)$/.test(e)?"script of its own":e));var R=450,O="#E5ECF6",C=new Map([["white",f],["#2a3f5f",i],[O,"#262d38"],["#EBF0F8","#262d38"],["#C8D4E3","#3b4657"]]),j={type:"GeometryCollection",geometries:[]},A=["coastlines","land","ocean","lakes","rivers","countries","subunits"];async function k(e,t,r){let{data:n=[],layout:o={},frames:a,config:d}=JSON.parse(t,H(t)),{template:c,...m}=o,l=c?.layout?.plot_bgcolor===O,b=r&&l&&!g([n,m]);b&&(o.template=JSON.parse(JSON.stringify(c),(G,E)=>C.get(E)??E)),u(e,b),T(n,o),PlotlyGeoAssets.topojson=new Proxy({},{get:U}),e.style.height=\`$\{Number(o.height)||R}px\`,await Plotly.newPlot(e,{data:n,layout:o,frames:a,config:{responsive:!0,...d,displaylogo:!1,showSendToCloud:!1}})}function H(e){if(/"(source|geojson|topojsonURL|plotlyServerURL)"/.test(e))return(t,r)=>{if(!(/^(source|geojson|\\w+URL)$/.test(t)&&typeof r=="string")||r.startsWith("data:"))return r;t.endsWith("URL")||p(r)}}function T(e,t){for(let{type:r,subplot:n="map"}of e){if(!/^(scatter|choropleth|density)map/.test(r))continue;let o=t[n]??(t[n]={});o.style!=="white-bg"&&s({lacks:"map tiles"}),o.style="white-bg"}}function U(){s({lacks:"the outlines of countries"});let e=Object.fromEntries(A.map(t=>[t,j]));return{type:"Topology",arcs:[],objects:e}}var M=["theme","renderer","scaleFactor","formatLocale","timeFormatLocale","padding"],F={export:!0,source:!1,compiled:!1,editor:!1},I={background:f,view:{stroke:"#444"},axis:{gridColor:"#333",domainColor:"#888",tickColor:"#888"},text:{fill:i},rule:{stroke:i}},y;async function P(e,t,r,n){let{usermeta:o,...a}=JSON.parse(t),d=o?.embedOptions??{},c=Object.fromEntries(Object.entries(d).filter(([l])=>M.includes(l))),m=r&&!c.theme&&!g(a);u(e,m),e.style.width=a.width==="container"?"calc(100% - 38px)":"",console.error=(...l)=>s({failure:String(l.at(-1))}),y?.finalize(),y=await vegaEmbed(e,a,{...c,...m&&{theme:"dark",config:I,tooltip:{theme:"dark"}},mode:n==="vega"?"vega":"vega-lite",actions:d.actions===!1?!1:F,ast:!0,loader:{sanitize:S,load:J}}),JSON.stringify(y?.vgSpec.marks??[]).includes('"href":')&&s({lacks:"its links"})}async function S(e,{context:t}){if(t!=="href"&&e.startsWith("data:"))return{href:e};throw t!=="href"&&p(e),new Error("It can't use the network.")}async function J(e){return(await fetch((await S(e,{})).href)).text()}var{nonce:K}=document.currentScript,h=document.body.appendChild(document.createElement("div")),x=Promise.resolve();async function D({grammar:e,spec:t,library:r,isDark:n}){try{r&&document.head.append(Object.assign(document.createElement("script"),{nonce:K,text:r})),await(e==="plotly"?k(h,t,n):P(h,t,n,e))}catch(o){s({failure:o instanceof Error?o.message:String(o)})}w(),new ResizeObserver(w).observe(document.documentElement),s({isDrawn:!0})}addEventListener("message",({source:e,data:t})=>{e===parent.parent&&(x=x.then(()=>D(t)))});new MutationObserver(()=>{for(let e of h.querySelectorAll("svg a[*|href], .maplibregl-map a[href]")){for(let t of["href","xlink:href"])e.removeAttribute(t);s({lacks:"its links"})}}).observe(h,{subtree:!0,childList:!0});s({isReady:!0});})();
<\/script>`;n.load({policy:r,allows:"allow-scripts allow-downloads",html:o}),this.theme.observe(document.body,{attributeFilter:["data-jp-theme-light"]})}update(e){this.chart=e,this.draw()}dispose(){this.theme.disconnect(),this.frame.dispose()}draw(e){if(this.hasLibrary||(this.hasLibrary=void 0!==e),!this.hasLibrary)return;let{grammar:n,spec:t}=this.chart;this.isDark=nv(),this.frame.send({grammar:n,spec:t,library:e,isDark:this.isDark})}};function nv(){return"false"===document.body.dataset.jpThemeLight}var nx="application/vnd.nb-sandbox.chart.v1+json",ny="application/vnd.nb-sandbox.page.v1+json",nk=new Map;function nC(e){let n=nk.get(e)??async function(e){if(!na)throw Error("To draw this chart, restart Jupyter, so that it loads nb-sandbox.");let n=T.ServerConnection.makeSettings(),t=j.URLExt.join(n.baseUrl,"nb-sandbox/libraries",e),s=await T.ServerConnection.makeRequest(t,{},n);if(!s.ok)throw await T.ServerConnection.ResponseError.create(s);return(await s.json()).script}(e);return nk.set(e,n),n.catch(()=>nk.delete(e)),n}var nS=class extends S.Widget{constructor(){super(...arguments),this.sight=new IntersectionObserver(e=>{e.some(e=>e.isIntersecting)&&(this.sight.disconnect(),this.view?.start(nC))},{scrollMargin:"600px"})}async renderModel(e){let n=e.data[nx]??{};if(this.view?.library===n_(n))return this.view.update(n);this.view?.dispose(),this.view=new nw(this.node,n),this.sight.observe(this.node)}dispose(){this.sight.disconnect(),this.view?.dispose(),super.dispose()}},nj=class extends S.Panel{constructor(e,n){super(),this.registry=e,this.scripts=n,this.draw=()=>void 0,this.onChange=()=>this.draw(),n.listeners.add(this.onChange)}async renderModel(e){var n,t;let{[ny]:s,...i}=e.data,r=s??{},o=String(e.metadata[ny]?.id),a=()=>{var e,n;let t,s;this.draw=()=>void 0,this.clear(),this.frame=(e=this.add(new S.Widget).node,n=[...this.scripts.libraries(),r],t=new nf(e,480,"This output could not load:"),s='<style>html{background:#fff}</style><script>"use strict";(()=>{var n="nested";function c(e){(window.name===n?parent:window).parent.parent.postMessage(e,"*")}var r=0;function o(){let e=document.documentElement,t=Math.ceil(e.getBoundingClientRect().height)+innerHeight-e.clientHeight;t!==innerHeight&&t-innerHeight!==r&&c({height:t}),r=t-innerHeight}function i(e){c({lacks:/^https?:\\/\\/[^/]+/.exec(e)?.[0]??e})}document.addEventListener("securitypolicyviolation",({blockedURI:e})=>i(/^(inline|eval)$/.test(e)?"script of its own":e));var s=`<script>window.name = "${n}"; ${document.currentScript?.textContent}<\\/script>`;window.name!==n&&(addEventListener("load",()=>{o(),new ResizeObserver(o).observe(document.documentElement)}),addEventListener("DOMContentLoaded",()=>{for(let e of document.querySelectorAll("iframe"))e.srcdoc&&(e.srcdoc=s+e.srcdoc)}));addEventListener("error",({target:e})=>e instanceof HTMLScriptElement&&i(e.src||"a script"),{capture:!0});})();\n<\/script>'+n.map(e=>String(e.html)).join(""),t.load({policy:"default-src 'unsafe-inline' 'unsafe-eval' data: blob:\n    https://cdn.bokeh.org\n    https://cdn.jsdelivr.net/npm/\n    https://cdn.jsdelivr.net/gh/python-visualization/\n    https://cdn.plot.ly\n    https://cdnjs.cloudflare.com/ajax/libs/\n    https://code.jquery.com\n    https://netdna.bootstrapcdn.com\n    https://www.unpkg.com\n    https://tile.openstreetmap.org\n    https://*.tile.openstreetmap.org\n    https://*.basemaps.cartocdn.com;\nframe-src 'none';\nobject-src 'none';\nform-action 'none';\nbase-uri 'none'\n",allows:"allow-scripts",html:s}),t)};this.clear(),this.draw=()=>!r.library&&this.scripts.mayRun(o)&&a(),r.library||(n=this.add(new S.Widget).node,t=()=>(a(),this.scripts.agree(o,this.node)),n.className="nbs-frame-offer",ea(ez(J,{children:[ez(eK,{onClick:t,children:"Show it"}),ez("span",{children:"This output has script. Once shown, it could send out what the sandbox holds."})]}),n));let l=this.registry.preferredMimeType(i,e.trusted?"any":"ensure"),c=l?this.add(this.registry.createRenderer(l)):void 0;await c?.renderModel(e),this.draw()}dispose(){this.scripts.listeners.delete(this.onChange),this.clear(),super.dispose()}add(e){return this.addWidget(e),e}clear(){for(let e of(this.frame?.dispose(),[...this.widgets]))e.dispose()}};function nT(e,n){let t=(n,t)=>e.addFactory({safe:!0,mimeTypes:[n],createRenderer:t},-15);t(nx,()=>new nS),t(ny,()=>new nj(e,n))}var n$=class{constructor(e){if(this.model=e,this.listeners=new Set,this.live=new Map,this.loaded=new Map,!e)return;let{context:n,sessionContext:t}=e.panel;t.iopubMessage.connect((e,{content:n})=>{let{data:t,metadata:s}=n,i=s?.[ny];i&&(this.live.set(i.id,{mayRun:i.allowed}),this.keepLibrary(t?.[ny],i.allowed),this.notify())}),n.ready.then(()=>{for(let e of n.model.cells){let{outputs:n}=e;for(let e=0;n&&e<n.length;e++)this.keepLibrary(n.get(e).data[ny],!1)}})}libraries(){return[...this.loaded.values()].map(e=>e.page)}mayRun(e){return[this.live.get(e),...this.loaded.values()].every(e=>e?.mayRun)}async agree(e,n){if(!this.model||!this.live.has(e))return;for(let e of[...this.live.values(),...this.loaded.values()])e.mayRun=!0;this.notify();let t=this.model.panel.content.widgets.find(e=>e.node.contains(n));await this.model.link.request("show_scripts",{cell:t?.model.id??""}).catch(e=>{let n=`It is shown, but later outputs will ask again. ${P(e)}`;g.Notification.info(n,{autoClose:8e3})})}keepLibrary(e,n){e?.library&&this.loaded.set(e.library,{page:e,mayRun:n})}notify(){for(let e of[...this.listeners])e()}},nM=/^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/,nE=new WeakMap;function nP(e){return e.length>0&&e.every(e=>A(e.sharedModel.getSource()))}function nL({link:e,box:n},t,s={},{followsHost:i,revision:r}={}){let[o,a]=e_({for:"",value:null,error:"",took:0}),[l,c]=e_(0),d=()=>c(e=>e+1),h=ey(!1),u=!n.calls.length,p=JSON.stringify([n.version,u,s,r,l]);return ev(()=>{if(h.current||o.for===p)return;h.current=!0;let i=performance.now(),r=(e,n)=>{h.current=!1,a({for:p,value:e,error:n,took:performance.now()-i})};e.request(t,s,{sandbox:n.key}).then(e=>r(e,""),e=>r(null,P(e)))}),ev(()=>{if(!i||!u)return;let n=window.setInterval(()=>e.isWatched&&!document.hidden&&!h.current&&d(),Math.max(2e3,10*o.took));return()=>window.clearInterval(n)},[o,u]),{value:o.value,error:o.error,refresh:d}}function nR({actions:e,setTab:n}){let{earlier:t,resumable:s}=e.box;return t?ez("div",{class:"nbs-row nbs-earlier",children:[ez("span",{children:["Kept from before:",Object.entries({Files:"files",Changes:t.changes&&eN(t.changes,"waiting change"),Checkpoints:t.checkpoints&&eN(t.checkpoints,"checkpoint")}).filter(([,e])=>e).map(([e,t],s)=>ez(J,{children:[s?", ":" ",ez(eK,{instant:!0,class:"nbs-link",onClick:()=>n(e),children:t})]}))]}),s&&ez(nD,{actions:e})]}):null}function nD({actions:e}){return ez(eK,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>e.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function nN({actions:e}){let{dormant:n,state:t}=e.box,[s,i]=e_(!1);return ev(()=>{n&&e.act("","open_files").then(e=>i(!e))},[]),ez(eB,{children:(n||"starting"===t)&&!s?"Opening its files…":eF})}function nA({actions:{asking:e,box:n,link:t}}){if(e)return ez(nq,{asking:e},e.text);let s=n.live?`${eN(n.processes,"process","processes")}, in ${n.cwd}`:"";return ez(nI,{link:t,atRest:n.building||s||n.reason})}function nI({link:e,atRest:n}){let t=e.reports.filter(e=>e.text),s=e.heldUp.length>0;return ez("div",{class:"nbs-footer",role:"status",children:[t.map(({text:e,tone:n,progress:t})=>ez(J,{children:[ez("div",{class:`nbs-message nbs-${n}`,children:[e,t&&` ${eL(t.done)} of ${eL(t.total)}`]}),t&&ez("progress",{value:t.done,max:t.total||1})]})),s&&ez("div",{class:"nbs-message nbs-warning",children:"The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (■)."}),!s&&!t.length&&ez("div",{class:"nbs-message nbs-dim",children:n})]})}function nq({asking:e}){let n=ey(null);return ex(()=>{let e=document.activeElement;return n.current?.querySelector("button:last-child")?.focus(),()=>e?.focus()},[]),ez("div",{class:"nbs-footer",role:"alertdialog","aria-label":e.text,ref:n,onKeyDown:n=>"Escape"===n.key&&e.answer(!1),children:[ez("div",{class:"nbs-message nbs-warning",children:e.text}),ez("div",{class:"nbs-row",children:[ez(eK,{kind:"danger",onClick:()=>e.answer(!0),children:["Yes, ",e.verb.toLowerCase()]}),ez(eK,{instant:!0,onClick:()=>e.answer(!1),children:"Cancel"})]})]})}var nO=["download","end_upload","run","save","load","start","open_files","resume","choose","withdraw","take_offer"];function nW({actions:e}){let{box:n,link:t,act:s}=e,[i]=n.calls,r=t.running(nO),o=t.reports.find(e=>e.stop)?.stop,a=!!(i||r.length||o||n.building);return ez("div",{class:"nbs-header",children:[ez("div",{class:"nbs-row",children:[ez("select",{class:"nbs-picker","aria-label":"Sandbox",value:n.key,onChange:e=>t.watch(!0,e.currentTarget.value),children:n.choices.map(({key:e,name:n})=>ez("option",{value:e,children:n}))}),ez("span",{class:`nbs-state nbs-${n.state}`,children:n.state}),ez("span",{class:`nbs-line nbs-dim ${i?"nbs-code":""}`,children:[i?i.code:n.live&&`on ${n.engine}`,n.calls.length>1&&` and ${n.calls.length-1} more`]})]}),ez("div",{class:"nbs-row nbs-controls",children:[ez(eK,{instant:!0,kind:a?"danger":void 0,disabled:!a,title:"Stop the running code",onClick:()=>!o||i||r.length?s("","stop",{calls:n.calls.map(e=>e.number),tasks:r,build:!!n.building}):o(),children:"Stop"}),ez(eK,{disabled:!n.undoDepth||!!i,title:`Put variables, env and cwd back to before the last cell (${n.undo||"off"})`,means:n.undoTop,onClick:()=>s("Undoing","undo",{shown:n.undoTop}),children:"Undo"}),n.live?ez(eK,{title:"End every process",onClick:()=>s("Restarting","restart"),children:"Restart"},"restart"):ez(eK,{title:"Start the sandbox",onClick:()=>s("Starting","start"),children:"Start"},"start"),ez(eK,{title:"Start afresh, with no files",onClick:()=>s("Resetting","reset"),children:"Reset"})]}),ez(nU,{actions:e})]})}function nU({actions:{box:e}}){let{limits:n,live:t}=e,[s]=e.calls,i=s?.limit??n.timeout,r=eN(n.cpus,"core")+(e.cpusEnforced?"":", not enforced");return ez("div",{class:"nbs-meters",children:[ez(nH,{name:"Memory",value:t?eL(e.memory):"",limit:n.memory?eL(n.memory):"",share:n.memory&&e.memory/n.memory}),ez(nH,{name:"CPU",value:t?e.cores.toFixed(1):"",limit:n.cpus?r:"",share:n.cpus&&e.cores/n.cpus}),ez(nH,{name:"Time",value:s?`${s.elapsed.toFixed(1)} s`:"",limit:i?eR(i):"",share:s&&i?s.elapsed/i:0})]})}function nH(e){let{name:n,value:t,limit:s}=e,i=Math.round(100*Math.min(e.share,1));return ez("div",{class:"nbs-meter",role:"meter","aria-label":n,"aria-valuenow":i,children:[ez("div",{children:[ez("span",{class:"nbs-dim",children:n}),ez("span",{children:[ez("b",{children:t})," ",ez("span",{class:"nbs-dim",children:s?`${t?"of":"limit"} ${s}`:"no limit"})]})]}),ez("div",{class:"nbs-track",children:ez("div",{class:i>=85?"nbs-high":"",style:{width:`${i}%`}})})]})}var nz=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
`,nF={on:["✓","in force"],off:["!","not in force"],note:["i","note"]};function nB(e,n,t,s){let{calls:i,settings:r}=e.box,o="network"===t||r.limits.some(e=>e.name===t),a=i.length&&!o?"Changing it once the cell has ended":"Changing it";return e.act(a,n,{name:t,value:s})}function nK({actions:e}){return ez(J,{children:[ez(nJ,{actions:e,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),ez(nV,{actions:e}),ez(nG,{actions:e}),ez(nJ,{actions:e,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function nJ(e){let{actions:n,name:t,title:s,verb:i}=e,[r,o]=e_(null),a=r??e.value??"";return ez(J,{children:[ez("span",{children:s}),ez(eJ,{name:s,hint:e.hint??e.value,value:a,onInput:o}),ez(eK,{"aria-label":`${i}: ${s}`,disabled:!a.trim(),onClick:async()=>{await nB(n,"choose",t,a)&&o(null)},children:i})]})}function nV({actions:e}){let{settings:n,project:t,hasProject:s}=e.box,[i,r]=e_(""),o=e=>n.folders.find(n=>n.value===e),a=o(i)??o(n.project)??n.folders[0],l=a?.value;return ez(J,{children:[ez("span",{children:"Folder"}),!l&&ez("span",{class:"nbs-aside",children:"None can be given here."}),l&&ez(J,{children:[ez("select",{"aria-label":"Folder",value:l,onChange:e=>r(e.currentTarget.value),children:n.folders.map(e=>ez("option",{value:e.value,children:e.label}))}),ez(eK,{"aria-label":"Use: Folder",means:l,title:"Give the sandbox a private copy of this folder",onClick:()=>nB(e,"choose","project",l),children:"Use"})]}),ez("span",{class:"nbs-caption nbs-dim",children:[i&&l!==n.project&&ez("div",{children:["To use: ",a?.label]}),"In use: ",s?t:"none"]})]})}function nG({actions:e}){let{box:n,link:t,act:s}=e,i=t.state?.cells.find(e=>""===e.id);return ez(J,{children:[ez("span",{children:"Packages"}),ez("span",{children:"The repository's"}),ez(eK,{"aria-label":"Use: Packages",title:"Install the Python and the packages that the notebook's repository asks for",onClick:()=>s("Installing","choose",{name:"requirements",value:""}),children:"Use"}),ez("span",{class:"nbs-caption nbs-dim",children:[n.building||n.live&&`In use: ${n.environment||"the default Python"}`,i?.offers.map(({key:e,label:n})=>ez(eK,{onClick:()=>s("Installing","take_offer",{cell:"",key:e}),children:n},e))]})]})}function nY({actions:e}){let{chosen:n}=e.box.settings;return n.length?ez(J,{children:[ez("h3",{children:"Remembered for this notebook"}),ez("ul",{class:"nbs-list",children:n.map(({name:t,value:s,label:i,note:r})=>ez("li",{class:"nbs-tall",children:[ez("div",{class:"nbs-place",children:[i,ez("div",{class:"nbs-warning",children:r})]}),ez(eK,{"aria-label":`Withdraw ${i}`,means:JSON.stringify(n),onClick:()=>nB(e,"withdraw",t,s),children:"Withdraw"})]},`${t} ${s}`))})]}):null}function nQ({actions:{box:e}}){return ez(J,{children:[ez("h3",{children:"Protections"}),e.live?ez("div",{class:"nbs-grid",children:e.protections.map(({kind:e,title:n,detail:t})=>ez("div",{class:"nbs-item",children:[ez("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":nF[e][1],children:nF[e][0]}),ez("span",{children:n}),ez("span",{class:"nbs-dim",children:t})]}))}):ez("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function nX({actions:e}){let{value:n,error:t}=nL(e,"changes_mark",{},{followsHost:!0});return n||t?ez(nZ,{actions:e,mark:n}):null}function nZ({actions:e,mark:n}){let[t,s]=e_(""),{value:i,error:r,refresh:o}=nL(e,"changes",{chosen:t},{revision:n});if(ev(()=>{t&&i&&!i.changes.some(({key:e})=>e===t)&&s("")},[i]),!i&&!r)return null;if(!i?.total)return ez(J,{children:[ez(eB,{children:[ez("p",{children:r||`The sandbox has no changes for ${i?.folder}`}),ez(eK,{instant:!0,onClick:o,children:"Refresh"})]}),i&&ez(n0,{review:i})]});let{chosen:a,digest:l}=i,c=a?"this file":"all",d={means:`${a} ${l}`,disabled:t!==a};return ez(J,{children:[ez("div",{class:"nbs-row nbs-bar",children:[ez("span",{class:"nbs-target",children:[eN(i.total,"change")," for ",ez("span",{class:"nbs-code",children:i.folder}),i.conflicts>0&&ez("div",{class:"nbs-bad",children:[eN(i.conflicts,"conflict")," with your own edits"]})]}),ez(eK,{...d,kind:"primary",onClick:()=>e.act("Applying","apply",{chosen:a,digest:l}),children:["Apply ",c]}),ez(eK,{...d,onClick:()=>e.act("Discarding","discard",{chosen:a,digest:l}),children:["Discard ",c]})]}),ez("ul",{class:"nbs-list nbs-short",children:i.changes.map(({key:e,path:n,kind:t,conflict:i,note:r})=>ez("li",{children:[ez(eK,{instant:!0,class:"nbs-entry","aria-pressed":e===a,onClick:()=>s(e===a?"":e),children:[ez(eV,{text:n}),ez("span",{class:i?"nbs-bad":`nbs-kind-${t}`,children:i?"conflict":t})]}),r&&ez("div",{class:"nbs-remark nbs-dim",children:r})]},e))}),i.total>i.changes.length&&ez("div",{class:"nbs-note-line",children:["The first ",i.changes.length," are listed."]}),ez(n0,{review:i}),ez("pre",{class:"nbs-diff",children:i.lines.map(([e,n])=>ez("div",{class:`nbs-diff-${e}`,children:n}))})]})}function n0({review:{behind:e,totalBehind:n}}){return n?ez("details",{class:"nbs-note-line",open:n<=3,children:[ez("summary",{children:[eN(n,"path stays","paths stay")," in the sandbox"]}),e.map(([e,n])=>ez("div",{children:[ez("span",{class:"nbs-code",children:e}),": ",n]})),n>e.length&&ez("div",{children:["and ",eN(n-e.length,"other")]})]}):null}function n1({actions:e}){let[n,t]=e_(""),{value:s,error:i,refresh:r}=nL(e,"folder",{path:n},{followsHost:!0}),o=ey(null);if(!s)return ez(eB,{children:i&&ez(J,{children:[i," ",ez(eK,{instant:!0,onClick:()=>t(""),children:"Back"})]})});let{parent:a,entries:l}=s;return ez(J,{children:[ez("div",{class:"nbs-row nbs-bar",children:[ez("span",{class:"nbs-place",children:ez(eV,{text:s.shown})}),ez(eK,{instant:!0,onClick:r,children:"Refresh"}),ez(eK,{instant:!0,onClick:()=>o.current?.click(),children:"Upload"}),ez("input",{type:"file",multiple:!0,hidden:!0,ref:o,onChange:n=>{var t;let i;return i=[...(t=n.currentTarget).files??[]],t.value="",e.attempt("Uploading",n=>(async function(e,n,t,s){let i=[],r=[],o=!1;for(let[a,l]of(s({stop:()=>o=!0}),t.entries()))try{i.push((await async function({request:e},n,t,s,i){let r=await e("begin_upload",{folder:n,name:t.name,size:t.size});try{for(let n=0;n<t.size&&!i();n+=1048576)s({text:`Uploading ${t.name}:`,progress:{done:n,total:t.size}}),await e("add_to_upload",{key:r,data:await function(e){return new Promise((n,t)=>{let s=new FileReader;s.onload=()=>n(String(s.result).replace(/^[^,]*,/,"")),s.onerror=()=>t(s.error),s.readAsDataURL(e)})}(t.slice(n,n+1048576))});if(i())throw new E("Stopped.")}catch(n){throw e("end_upload",{key:r,keep:!1}).catch(()=>void 0),n}return e("end_upload",{key:r,keep:!0},e=>s({text:`Writing ${t.name}:`,progress:e}))}(e,n,l,s,()=>o)).text)}catch(s){let e=s instanceof M?"You kept the one that is there.":P(s),n=s instanceof E?t.slice(a):[l];if(r.push(`Not uploaded: ${n.map(e=>e.name).join(", ")}. ${e}`),s instanceof E)break}return{text:[...i.length>1?[`Uploaded ${eN(i.length,"file")}.`]:i,...r].join("\n"),warning:r.length>0}})(e,s.path,i,n))}})]}),s.total>l.length&&ez("div",{class:"nbs-note-line",children:["The first ",l.length.toLocaleString("en")," of ",s.total.toLocaleString("en"),"."]}),ez("ul",{class:"nbs-list",children:[null!==a&&ez("li",{children:ez(eK,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>t(a),children:ez(eV,{text:"../"})})}),l.map(n=>ez("li",{children:[n.folder?ez(eK,{instant:!0,class:"nbs-entry",onClick:()=>t(n.path),children:ez(eV,{text:`${n.name}/`})}):ez("span",{class:"nbs-entry",children:[ez(eV,{text:n.name}),ez("span",{class:"nbs-dim",children:eL(n.size)})]}),ez(eK,{class:"nbs-icon","aria-label":`Download ${n.name}`,title:"Copy it to the notebook's folder",onClick:()=>e.act(`Downloading ${n.name}`,"download",{path:n.path}),children:ez("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:ez("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},n.path))]}),!s.total&&ez(eB,{children:"This folder is empty."})]})}function n2({actions:e,job:n}){let{number:t}=n,[s,i]=e_(""),{value:r,error:o}=nL(e,"job_output",{number:t},{revision:n.size});return ez(J,{children:[ez("div",{class:"nbs-screen",children:ez("div",{children:ez("pre",{children:o||r})})}),n.running&&ez("div",{class:"nbs-row",children:[ez(eJ,{name:"A line for its input",value:s,onInput:i}),ez(eK,{instant:!0,onClick:async()=>{i(""),await e.act("","send_to_job",{number:t,text:s})||i(s)},children:"Send"}),ez(eK,{kind:"danger",onClick:()=>e.act("Killing","kill_job",{number:t}),children:"Kill"})]})]})}function n3({actions:e,hidden:n}){let[t,s]=e_(""),[i,r]=e_("python"),[o,a]=e_(null),l=ey(null);return ez("div",{class:"nbs-run",hidden:n,ref:l,children:[ez("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:e=>s(e.currentTarget.value),onKeyDown:e=>{"Enter"===e.key&&(e.shiftKey||e.ctrlKey||e.metaKey)&&(e.preventDefault(),l.current?.querySelector("button")?.click())}}),ez("div",{class:"nbs-row",children:[ez("select",{"aria-label":"Language",onChange:e=>r(e.currentTarget.value),children:[ez("option",{value:"python",children:"Python"}),ez("option",{value:"bash",children:"bash"})]}),ez(eK,{kind:"primary",onClick:async()=>{t.trim()&&(a(null),await e.attempt("",async()=>(a(await e.request("run",{code:t,language:i},a)),null)))},children:"Run"})]}),ez("div",{class:"nbs-screen",children:ez("div",{children:[ez("pre",{children:o?.pieces.map(([e,n])=>ez("span",{class:`nbs-${e}`,children:n}))}),o?.image&&ez("img",{alt:"Output",src:`data:image/png;base64,${o.image}`})]})})]})}var n8={Settings:function({actions:e}){let{locked:n,problem:t,limits:s}=e.box.settings;return ez(J,{children:[(n||t)&&ez("div",{class:"nbs-note-line",children:n||t}),ez("div",{class:"nbs-settings",children:[s.map(({name:t,title:s,value:i})=>n?ez(J,{children:[ez("span",{children:s}),ez("span",{class:"nbs-aside",children:i})]}):ez(nJ,{actions:e,name:t,title:s,value:i,verb:"Set"},t)),!n&&ez(nK,{actions:e})]}),ez(nY,{actions:e}),ez(nQ,{actions:e})]})},Variables:function({actions:e}){let{value:n,error:t}=nL(e,"variables"),s=ey(null);n&&"rows"in n&&(s.current=n),e.box.live||(s.current=null);let i=s.current;return e.box.live?t||!i?ez(eB,{children:t||"They are listed when Python is idle."}):ez(J,{children:[n!==i&&ez("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),i.total>i.rows.length&&ez("div",{class:"nbs-note-line",children:["The first ",i.rows.length," of ",eN(i.total,"variable"),"."]}),ez(eY,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:i.rows,empty:"No variables yet."})]}):ez(eB,{children:eF})},Files:function({actions:e}){return e.box.live?ez(n1,{actions:e}):ez(nN,{actions:e})},Changes:function({actions:e}){let{box:n}=e;if(n.project)return n.live?ez(nX,{actions:e}):ez(nN,{actions:e});let[t]=n.settings.folders;return ez(eB,{children:[ez("p",{children:"The sandbox has no project, so it has no changes to your files."}),t&&!n.settings.locked&&ez(eK,{title:"Give the sandbox a private copy of the notebook's folder",means:t.value,onClick:()=>nB(e,"choose","project",t.value),children:"Use this folder"})]})},Jobs:function({actions:e}){let[n,t]=e_(0),{jobs:s}=e.box,i=s.find(e=>e.number===n)??s[0];return i?ez("div",{class:"nbs-run",children:[ez("ul",{class:"nbs-list nbs-short",children:s.map(e=>ez("li",{children:ez(eK,{instant:!0,class:"nbs-entry","aria-pressed":e===i,onClick:()=>t(e.number),children:[ez("span",{class:"nbs-line nbs-code",children:[e.number,": ",e.command]}),ez("span",{class:e.running?"nbs-on":"nbs-dim",children:e.state})]})},e.number))}),ez(n2,{actions:e,job:i},i.number)]}):ez(eB,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})},Environment:function({actions:e}){let{box:n}=e,t=n.live?[[ez("span",{class:"nbs-dim",children:"cwd"}),n.cwd],...n.env]:[];return ez(J,{children:[n.resumable&&!n.earlier&&ez("div",{class:"nbs-row nbs-bar",children:ez(nD,{actions:e})}),ez(eY,{columns:{Name:"code",Value:"code wide"},rows:t,empty:eF})]})},History:function({actions:{box:e}}){return ez(eY,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:e.history.map(e=>[eD(e.ended),e.kind,ez("span",{title:e.lines.join("\n"),children:e.lines.join(" ↵ ")}),ez(eG,{good:"ok"===e.result,children:e.result}),eR(e.elapsed)]),empty:"Nothing has run yet."})},Network:function({actions:{box:e}}){return ez(eY,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:e.traffic.map(e=>[eD(e.time),ez(J,{children:[ez("div",{class:"nbs-code",children:e.host}),ez("div",{class:"nbs-dim",children:e.reason})]}),ez(eG,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${eL(e.sent)} / ${eL(e.received)}`]),empty:e.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})},Checkpoints:function({actions:e}){let[n,t]=e_(""),{value:s,error:i}=nL(e,"checkpoints");return ez(J,{children:[ez("div",{class:"nbs-row nbs-bar",children:[ez(eJ,{name:"Label of a new checkpoint",value:n,onInput:t}),ez(eK,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await e.act("Saving","save",{label:n})&&t("")},children:"Save"})]}),ez("ul",{class:"nbs-list",children:s?.map(n=>ez("li",{class:"nbs-tall",children:[ez("div",{class:"nbs-place",children:[ez(eV,{text:n.label}),ez("div",{class:"nbs-dim",children:[new Date(1e3*n.created).toLocaleString([],{dateStyle:"medium",timeStyle:"short"}),", ",eL(n.size),", ",eN(n.variables,"variable")]})]}),ez(eK,{onClick:()=>e.act("Loading","load",{label:n.label}),children:"Load"})]},n.label))}),(i||s?.length===0)&&ez(eB,{children:i||"No checkpoints yet."})]})}},n6=[...Object.keys(n8),"Run"];function n4(e){let{actions:n,tab:t,setTab:s}=e,i=n8[t],r=ey(null);return ex(()=>{r.current?.scrollTo(0,0)},[t]),ez(J,{children:[ez("div",{class:"nbs-tabs",role:"tablist",onKeyDown:e=>{let n=n6.indexOf(t),i={ArrowRight:n+1,ArrowLeft:n-1,Home:0,End:-1}[e.key];if(void 0===i)return;e.preventDefault();let r=(i+n6.length)%n6.length;e.currentTarget.children[r].focus(),s(n6[r]??t)},children:n6.map(e=>ez("button",{type:"button",role:"tab","aria-selected":e===t,tabIndex:e===t?0:-1,onClick:()=>s(e),children:e}))}),ez("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,ref:r,children:[i&&ez(i,{actions:n}),ez(n3,{actions:n,hidden:"Run"!==t})]})]})}var n5={connecting:"Connecting to the kernel…",connected:"Waiting for the kernel…",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function n9({place:e,children:n}){return ez("div",{class:`nbs-panel nbs-in-${e} tex2jax_ignore mathjax_ignore`,children:[ez("style",{children:nz}),n]})}function n7({link:e,place:n,kernel:t}){let[,s]=ew(e=>e+1,0),[i,r]=e_("Settings");ex(()=>e.subscribe(()=>s(void 0)),[e]);let{state:o,presence:a}=e,l=void 0!==t&&(o?o.kernel!==t:"absent"===a),c=l?void 0:o?.sandbox,d=l?"gone":a;return ez(n9,{place:n,children:c?ez(te,{link:e,box:c,tab:i,setTab:n=>{e.dropPlainReports(),r(n)}},`${o?.kernel} ${c.key}`):ez(J,{children:[ez(eB,{children:[!l&&o?.problem||n5[d],"gone"===d&&"output"===n&&" Run this cell again."]}),e.reports.some(e=>e.text)&&ez(nI,{link:e,atRest:""})]})})}function te(e){let n=function(e,n){let[t,s]=e_(null),i=ey(null);ev(()=>()=>i.current?.answer(!1),[]);let r=e=>new Promise(n=>{i.current?.answer(!1),s(i.current={...e,answer:e=>{i.current=null,s(null),n(e)}})}),o=(t,s,i)=>e.request(t,s,{sandbox:n.key,ask:r,onProgress:i}),a=async(n,t)=>{let s=e.report(n&&`${n}…`),i=(e,n)=>s({text:e,tone:n,isOpen:!1,progress:void 0,stop:void 0});try{let e=await t(s);return i(e?.text??"",e?.warning?"warning":"plain"),!0}catch(t){let e=t instanceof E&&n?`${n} did not finish. `:"";return i(t instanceof M?"":e+P(t),"error"),!1}};return{link:e,box:n,asking:t,request:o,attempt:a,act:(e,n,t)=>a(e,e=>o(n,t,n=>e({progress:n})))}}(e.link,e.box);return ez(J,{children:[ez(nW,{actions:n}),ez(nR,{actions:n,setTab:e.setTab}),ez(n4,{actions:n,tab:e.tab,setTab:e.setTab}),ez(nA,{actions:n})]})}var tn="application/vnd.nb-sandbox.panel+json",tt=class extends S.Widget{constructor(e){super(),this.withoutNotebook=e,this.model=null,this.id="nb-sandbox-sidebar",this.title.icon=nt,this.title.caption="Sandbox",this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","Sandbox"),this.follow(null)}follow(e){this.model?.watch(!1),this.model=e,e?.watch(this.isVisible),ea(e?ez(n7,{link:e.link,place:"sidebar"}):ez(n9,{place:"sidebar",children:ez(eB,{children:this.withoutNotebook})}),this.node)}onActivateRequest(){this.node.querySelector('[role="tab"][aria-selected="true"]')?.focus()}onAfterShow(){this.model?.watch(!0)}onAfterAttach(){this.model?.watch(this.isVisible)}onAfterHide(){this.model?.watch(!1)}},ts=class extends S.Widget{constructor(e){super(),this.context=e,this.node.dataset.lmSuppressShortcuts="true"}async renderModel(e){let n=e.data[tn]??{};this.disconnect?.(),this.disconnect=na&&!1!==n.relay?this.overRelay(String(n.kernel),String(n.sandbox)):this.overComm(String(n.comm))}overRelay(e,n){let[t,s]=nu(this.context),i=!1;return t.subscribe(()=>{i!==(t.state?.kernel===e)&&(i=!i,t.watch(i,n))}),ea(ez(n7,{link:t,place:"output",kernel:e}),this.node),s}overComm(e){var n,t;let s,i,r,o=this.context,a=o.ready.then(()=>o.session?.kernel),l=(n=n=>void(async n=>{let t=await a;if(!t||t.isDisposed)return;let s=T.KernelMessage.createMessage({msgType:"comm_msg",channel:"shell",session:t.clientId,content:{comm_id:e,data:{method:"custom",content:n}}});t.sendShellMessage(s)})(n),t=this.node,s=Math.random().toString(36).slice(2),i=0,r=new L(e=>n({...e,turn:i})),n({opened:s}),r.receive({type:"connected"}),r.watch(!0),ea(ez(n7,{link:r,place:"output"}),t),{receive(e){i=e.turn??i,r.receive(e)},close(){"connected"===r.presence&&n({closed:s}),ea(null,t)}}),c=()=>l.receive({type:"gone"}),d=(n,t)=>{let{comm_id:s,data:i}=t.content;s===e&&(T.KernelMessage.isCommCloseMsg(t)?c():"custom"===i.method&&l.receive(i.content))},h=(e,n)=>/restarting|dead|terminating/.test(n)&&c();return o.iopubMessage.connect(d),o.statusChanged.connect(h),a.then(async n=>{let t=(await n?.requestCommInfo({}))?.content;t?.status==="ok"&&e in t.comms||c()}),()=>{o.iopubMessage.disconnect(d),o.statusChanged.disconnect(h),l.close()}}dispose(){this.disconnect?.(),ea(null,this.node),super.dispose()}},ti="Sandbox",tr={id:"nb-sandbox:sidebar",description:"Shows the current notebook's sandbox, and marks the cells that ran in it.",autoStart:!0,requires:[v.INotebookTracker,x.IRenderMimeRegistry],optional:[g.ICommandPalette,m.ILayoutRestorer],activate(e,n,t,s,i){let r=new tt(na?"Open a notebook to see its sandbox.":"Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar."),o=new WeakMap,a=n=>{let t=new np(n);o.set(n,t),new ne(t),nT(n.content.rendermime,new n$(t)),t.panel.content.node.addEventListener("click",n=>{var s;let i,r;if(!1===t.choice.isSandboxed||!(n.target instanceof Element))return;let o=n.target.closest(".jp-RenderedHTMLCommon button[data-commandlinker-command]"),a=(s=n.target.closest("a")?.href??"",i=j.PageConfig.getBaseUrl(),(r=s.startsWith(i)&&no.exec(s.slice(i.length))?.[1])?decodeURIComponent(r):"");if(o)g.Notification.info("A sandboxed notebook's buttons can't run Jupyter's commands.",{autoClose:8e3});else{if(!a||a===t.panel.context.localPath)return;(n=>e.commands.execute("nb-sandbox:open",{path:n}))(a)}n.preventDefault(),n.stopPropagation()},{capture:!0})},l=({content:e,sessionContext:n})=>e.rendermime.addFactory({safe:!0,mimeTypes:[tn],createRenderer:()=>new ts(n)},-20);nT(t,new n$),n.forEach(l),n.widgetAdded.connect((e,n)=>l(n));let c=()=>{let e=n.currentWidget;e&&!o.has(e)&&a(e),r.follow((e&&o.get(e))??null)};na&&(n.forEach(a),n.widgetAdded.connect((e,n)=>o.has(n)||a(n)),n.currentChanged.connect(c),c()),e.shell.add(r,"right",{rank:300}),i?.add(r,r.id),e.commands.addCommand("nb-sandbox:show",{label:"Sandbox Sidebar",execute:()=>e.shell.activateById(r.id)}),s?.addItem({command:"nb-sandbox:show",category:ti})}},to={id:"nb-sandbox:plugin",description:"Puts %%sandbox on cells, and takes it off.",autoStart:!0,requires:[v.INotebookTracker],optional:[g.ICommandPalette],activate(e,n,t){let s="nb-sandbox:toggle",i=()=>{var t;let s=n.currentWidget,i=s?.sessionContext.session?.kernel?.name,r=ni(e.serviceManager.kernelspecs,i);return s&&!r?(t=s.content).widgets.filter(e=>t.isSelectedOrActive(e)).map(e=>e.model).filter(e=>"code"===e.type&&!1!==e.getMetadata("editable")):[]},r=()=>e.commands.notifyCommandChanged(s);e.commands.addCommand(s,{label:"Run Selected Cells in the Sandbox",caption:"Put %%sandbox on the selected cells, or take it off",icon:e=>e.toolbar?nt:void 0,isEnabled:()=>i().length>0,isToggled:()=>nP(i()),execute:()=>{!function(e){let n=nP(e);for(let t of e){let e=t.sharedModel.getSource(),s=A(e);if(n)nE.set(t,`${s.trim()}
`),t.sharedModel.updateSource(0,s.length,I(e)?"%%bash\n":"");else if(!s){let n=nM.exec(e)?.[0]??"",s=nE.get(t),i=void 0!==s&&I(s)===!!n?s:n?"%%sandbox bash\n":"%%sandbox\n";t.sharedModel.updateSource(0,n.length,i)}}}(i()),r()}}),n.activeCellChanged.connect(r),n.selectionChanged.connect(r),n.widgetAdded.connect((e,n)=>n.sessionContext.kernelChanged.connect(r)),t?.addItem({command:s,category:ti})}},ta={id:"nb-sandbox:colours",description:"Colours %%sandbox bash cells as bash.",autoStart:!0,requires:[_.IEditorExtensionRegistry,_.IEditorLanguageRegistry],activate(e,n,t){let s,i,r,o=(i=s=[],r=t.getLanguage("text/x-sh").then(e=>{i=e?.support?y.Prec.highest(e.support):s}),()=>{let e=new y.Compartment,n=(n,t)=>{let r=I(t.sliceString(0,2e3))?i:s;return e.get(n)===r?null:{effects:e.reconfigure(r)}};return[e.of(s),y.EditorState.transactionExtender.of(e=>e.docChanged?n(e.startState,e.newDoc):null),k.ViewPlugin.define(e=>(r.then(()=>{let t=n(e.state,e.state.doc);t&&e.dispatch(t)}),{}))]});n.addExtension({name:"nb-sandbox-bash",factory:({inline:e})=>e?_.EditorExtensionRegistry.createImmutableExtension(o()):null})}},tl={id:"nb-sandbox:opener",description:"Opens a notebook in the sandboxed kernel from the file browser.",autoStart:!0,optional:[w.IFileBrowserFactory,g.ICommandPalette],activate(e,n,t){let s=()=>[...n?.tracker.currentWidget?.selectedItems()??[]].filter(e=>"notebook"===e.type).map(e=>e.path);e.commands.addCommand("nb-sandbox:open",{label:"Open in a Sandbox",icon:nt.bindprops({stylesheet:"menuItem"}),isEnabled:({path:e})=>"string"==typeof e||s().length>0,execute:async({path:n})=>{try{for(let t of"string"==typeof n?[n]:s())await async function(e,n){if(!na)throw Error("Jupyter's server has not loaded nb-sandbox. Restart Jupyter.");let{sessions:t,kernelspecs:s}=e.serviceManager;await s.refreshSpecs();let i=e=>ni(s,e),r=[s.specs?.default,ns].find(i);if(!r)throw Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup --kernel");await t.refreshRunning();let o=j.PathExt.basename(n),a=[...t.running()].find(e=>e.path===n),l=a&&!i(a.kernel?.name),c=`${o} has a kernel outside the sandbox. End it, and lose its variables?`;if(l&&!await eX({text:c,verb:"End it"}))return;let d=a?t.connectTo({model:a}):await t.startNew({path:n,name:o,type:"notebook",kernel:{name:r}}),h=l?await d.changeKernel({name:r}):d.kernel;if(!h||!i(h.name))throw d.dispose(),Error(`${o} was given another kernel than the sandboxed one, so it was not opened.`);await t.refreshRunning(),await new Promise(e=>{(async function(e,n){let t=new nl,s=g.Notification.emit("Starting the sandboxed kernel…","in-progress",{autoClose:!1});t.follow(e);try{let e=await function(e){return e.watch(!0),new Promise(n=>{window.setTimeout(()=>n(!1),3e4),e.subscribe(()=>{(e.state?.sandbox||e.state?.problem)&&n(e.state.sandbox?.settings.locked==="")})})}(t.link);if(g.Notification.dismiss(s),!e)return;let i=await t.link.request("use_folder",{},{ask:e=>eX(e,"Not now").finally(n)});i.warning&&(0,g.showErrorMessage)("nb-sandbox",i.text)}catch(e){e instanceof M||e instanceof E||g.Notification.warning(P(e),{autoClose:!1})}finally{t.dispose()}})(h,e).finally(()=>{e(),d.dispose()})}),await e.commands.execute("docmanager:open",{path:n,factory:"Notebook"})}(e,t)}catch(e){await (0,g.showErrorMessage)("Can't open it in a sandbox",P(e))}}}),t?.addItem({command:"nb-sandbox:open",category:ti})}};document.head.append(Object.assign(document.createElement("style"),{textContent:nc+'/* A frame is see-through only if it has the scheme of the document in it. */\n.nbs-frame > iframe {\n  display: block;\n  width: 100%;\n  border: 0;\n  color-scheme: light;\n}\n.nbs-frame-note,\n.nbs-frame-offer {\n  margin: 2px 0;\n  padding: 3px 8px;\n  border-left: 3px solid var(--jp-warn-color1, #e69500);\n  background: rgba(128, 128, 128, 0.1);\n  color: var(--jp-ui-font-color1);\n  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, sans-serif);\n  overflow-wrap: anywhere;\n}\n.nbs-frame-note:empty {\n  display: none;\n}\n.nbs-frame-offer {\n  display: flex;\n  align-items: center;\n  gap: 8px;\n}\n.nbs-frame-offer > button {\n  flex: none;\n  height: 26px;\n  padding: 0 10px;\n  border: 0;\n  border-radius: 3px;\n  background: #1976d2;\n  color: #fff;\n  font: inherit;\n  cursor: pointer;\n}\n.nbs-frame-offer > [aria-disabled="true"] {\n  opacity: 0.6;\n}\n'})),t.d(n,{},{default:[tr,to,ta,tl]})}}]);