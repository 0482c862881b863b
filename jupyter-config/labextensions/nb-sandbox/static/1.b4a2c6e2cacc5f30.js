"use strict";(self.rspackChunknb_sandbox=self.rspackChunknb_sandbox||[]).push([[1],{2(e,t,n){n.r(t);var s,i,r,o,a,l,d,c,h,u,p,b,f,m,g=n(3),w=n(4),_=n(5),v=n(6),x=n(7),y=n(8),k=n(9),C=n(10),S=n(11),T=n(12),$=n(13),j=n(14),M=n(15),E=class extends Error{},R=class extends Error{};function P(e){return e instanceof Error?e.message:String(e)}var A=class{constructor(e){this.send=e,this.presence="connecting",this.state=null,this.reports=[],this.ignored=new Set,this.listeners=new Set,this.pending=new Map,this.prefix=Math.random().toString(36).slice(2),this.count=0,this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let t={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(e=>e.isOpen),t],this.notify(),e=>{Object.assign(t,e),this.notify()}}ignore(e){this.ignored.add(e),this.notify()}dropPlainReports(){this.reports=this.reports.filter(e=>e.isOpen||"plain"!==e.tone)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,t])=>e.includes(t.op)).map(([e])=>e)}watch(e,t=this.watching.sandbox){this.watching={on:e,sandbox:t},"connected"===this.presence&&this.request("watch",this.watching).catch(()=>void 0)}async request(e,t={},n={}){let s=[];for(;;){let i=await this.exchange(e,t,s,n);if(void 0!==i.error)throw new(i.unfinished?R:Error)(i.error);if(!i.question)return i.value;if(!await n.ask?.(i.question))throw new E;s.push(i.question.text)}}receive(e){if("turn"!==e.type){if("state"===e.type)this.takeState(e.state);else if("accepted"===e.type||"reply"===e.type){let t=this.pending.get(e.id);if(!t)return;window.clearTimeout(t.timer),t.isHeldUp=!1,"reply"===e.type&&(this.pending.delete(e.id),t.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if("connected"===this.presence){if(6!==e.protocol){this.presence="mismatch";return}for(let[t,n]of(this.state=e.problem?e:{sandbox:this.state?.sandbox,...e},Object.entries(e.progress)))this.pending.get(t)?.onProgress?.(n)}}takePresence(e){for(let[t,n]of(this.presence="absent"===e&&"gone"===this.presence?"gone":e,this.state=null,this.pending))window.clearTimeout(n.timer),n.resolve({type:"reply",id:t,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),"connected"===e&&this.watch(this.watching.on)}exchange(e,t,n,{sandbox:s,onProgress:i}){let r=`${this.prefix}-${++this.count}`;return"connected"!==this.presence?Promise.resolve({type:"reply",id:r,error:"The kernel is not connected.",unfinished:!0}):new Promise(o=>{let a={op:e,resolve:o,onProgress:i,timer:window.setTimeout(()=>{a.isHeldUp=!0,this.notify()},800),isHeldUp:!1};this.pending.set(r,a),this.send({id:r,op:e,args:t,sandbox:s,agreed:n}),this.notify()})}notify(){for(let e of[...this.listeners])e()}},D=/^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/,L=/(?:[^\s'"]|'[^']*'|"[^"]*")+/g,I=/^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;function N(e){return D.exec(e)?.[0]??""}function O(e){let t="";for(let n of D.exec(e)?.[1]?.match(L)??[]){if(n.startsWith("#"))break;if(!(I.test(t)||t.endsWith(","))&&("bash"===n||"sh"===n))return!0;t=n}return!1}var W=Symbol.for("pv"),q={},H=[],U=/^m(i|n|o|s|text|space)$/,z=Array.isArray,B=H.slice,F=Object.assign;function K(e){e&&e.parentNode&&e.remove()}function J(e,t,n,r,o){var a={type:e,props:t,key:n,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:W,__v:o||++i,__i:-1,__u:0};return!o&&s.vnode&&s.vnode(a),a}function V(e){return e.children}function G(e,t){this.props=e,this.context=t,this.__g=0}function Y(e,t){if(null!=t){for(var n;t<e.__k.length;t++)if((n=e.__k[t])&&n.__e)return n.__e;if("function"!=typeof e.type||e.props.__P)return null}return e.__&&Y(e.__,e.__i+1)}function Q(e){(8&e.__g||(e.__g|=8,r.push(e),a++))&&o==s.debounceRendering||((o=s.debounceRendering)||queueMicrotask)(X)}function X(){try{for(var e,t,n,i,d,c,h,u=1;r.length;)if(s.__k&&s.__k(),r.length>u&&r.sort(l),e=r.shift(),u=r.length,e&&8&e.__g&&(d=e.__P)&&(i=(t=e.__v).__e,c=[],h=[],(n=F({constructor:W},t)).__v=t.__v+1,s.vnode&&s.vnode(n),en(d,n,t,e.__n,d.namespaceURI,32&t.__u?[i]:null,c,i||Y(t),32&t.__u,h),n.__v=t.__v,n.__.__k[n.__i]=n,ei(c,n,h),t.__=t.__e=null,n.__e!=i))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(e){return e&&(n.__e=e.__e)})}finally{(a=r.length)&&(o||queueMicrotask)(X)}}function Z(e,t,n,s,i,r,o,a,l,d,c){var h,u,p,b,f,m,g,w=s.__k||H;for(z(t)||(t=[t]),l=function(e,t,n,s,i){var r,o,a,l,d,c,h,u,p,b=n.length,f=b,m=0,g=0,w=e.__k=Array(i);for(r=0;r<i;r++)null!=(o=t[r])&&"boolean"!=typeof o&&"function"!=typeof o?("object"!=typeof o||o.constructor===String?o=w[r]=J(null,o):z(o)?o=w[r]=J(V,{children:o}):o.constructor===W&&o.__b?o=w[r]=J(o.type,o.props,o.key,o.ref,o.__v):w[r]=o,l=r+m,o.__=e,o.__b=e.__b+1,a=null,~(d=o.__i=function(e,t,n,s){var i,r=e.key,o=e.type,a=t[n],l=a&&!(2&a.__u);if(null===a&&null==r||l&&r==a.key&&o==a.type)return n;if(s>+!!l){for(i=n-1;i>=0;i--)if((a=t[i])&&!(2&a.__u)&&r==a.key&&o==a.type)return i;for(i=n+1;i<t.length;i++)if((a=t[i])&&!(2&a.__u)&&r==a.key&&o==a.type)return i}return -1}(o,n,l,f))&&(f--,(a=n[d])&&(a.__u|=2)),a&&a.__v?(o.__u|=16,d==l-1?m--:d==l+1?m++:d!=l&&(d>l?m--:m++,g=1)):(~d||(i>b?m--:i<b&&m++),"function"!=typeof o.type&&(o.__u|=4))):w[r]=null;if(g){for(c=[],h=[],r=0;r<i;r++)if((o=w[r])&&16&o.__u){for(m=0,u=c.length;m<u;)c[p=m+u>>1]<o.__i?m=p+1:u=p;c[m]=o.__i,h[r]=m+1}for(m=c.length;r--;)h[r]&&(h[r]==m?m--:w[r].__u|=4)}if(f)for(r=0;r<b;r++)(a=n[r])&&!(2&a.__u)&&(a.__e==s&&(s=Y(a)),eo(a,a));return s}(n,t,w,l,m=t.length),h=0;h<m;h++)null!=(p=n.__k[h])&&(u=~p.__i&&w[p.__i]||q,p.__i=h,g=en(e,p,u,i,r,o,a,l,d,c),b=p.__e,(u.ref!=p.ref||8&u.__u)&&(u.ref&&er(u.ref,null,p,u),p.ref&&c.push(p.ref,p.__c||b,p)),f=f||b,!(4&p.__u)||p.__v&&l&&l==u.__e&&"function"==typeof p.type?"function"==typeof p.type&&void 0!==g?l=g:b&&(l=b.nextSibling):l=function e(t,n,s,i){var r,o,a,l,d;if("function"==typeof t.type){if(t.props.__P)return n;if(r=t.__k)for(o=0;o<r.length;o++)(a=r[o])&&(a.__=t,n=e(a,n,s,!1));return n}for(n&&!n.parentNode&&(n=Y(t))&&!n.parentNode&&(n=null),l=t.__e,d=n;d&&8==d.nodeType;)d=d.nextSibling;for(l!=d&&(!i&&s.moveBefore&&l.parentNode?s.moveBefore(l,n):s.insertBefore(l,n||null)),n=l;(n=n&&n.nextSibling)&&8==n.nodeType&&!n.data.startsWith("$s"););return n}(p,l,e,!u.__v),u.__&&(u.__=u.__e=null),p.__u&=-21);return n.__e=f,l}function ee(e,t,n){null==n&&(n=""),"-"==t[0]?e.setProperty(t,n):e[t]=n}function et(e,t,n,i,r){var o,a,l;if("style"==t)if("string"==typeof n)e.style.cssText=n;else{if("string"==typeof i&&(e.style.cssText=i=""),i)for(t in i)n&&t in n||ee(e.style,t);if(n)for(t in n)i&&n[t]===i[t]||ee(e.style,t,n[t])}else if("o"==t[0]&&"n"==t[1]){"function"!=typeof n&&(n=null),(e.__e||(e.__e={}))[t]=n,n&&"function"==typeof i||(a=u[t]||(u[t]=(l=t,function(e){var t=this.__e;if(t){if(t=t[l],null==e[d])e[d]=h++;else if(e[d]<this.__a[l])return;return t(s.event?s.event(e):e)}})),(e.__a||(e.__a={}))[t]=h,o=t!=(t=t.replace(c,"$1")),(t=t.slice(2))[0]<"a"&&(t=t.toLowerCase()),n?e.addEventListener(t,a,o):e.removeEventListener(t,a,o))}else{if("http://www.w3.org/2000/svg"==r)t=t.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if("width"!=t&&"height"!=t&&"href"!=t&&"list"!=t&&"form"!=t&&"tabIndex"!=t&&"download"!=t&&"rowSpan"!=t&&"colSpan"!=t&&"role"!=t&&"popover"!=t&&t in e)try{return void(e[t]=null==n?"":n)}catch(e){}if("function"==typeof n)return;null==n||!1===n&&"-"!=t[4]?e.removeAttribute(t):e.setAttribute(t,"popover"==t&&1==n?"":n)}}function en(e,t,n,i,r,o,a,l,d,c){var h,u,p,b,f,m,g,w,_,v,x,y,k,C,S,T,$,j,M=t.type;if(t.constructor!==W)return null;128&n.__u&&(d=32&n.__u,h=n.__c.__z)&&(t.__u|=d,u=o=[],8==h.nodeType?l=es(h,o):o.push(h),l=o[0]||l),(h=s.__b)&&h(t);e:if("function"==typeof M){p=a.length;try{if(w=t.props,_=(h=M.prototype)&&h.render,v=(h=M.contextType)&&i[h.__c],x=h?v?v.props.value:h.__:i,(b=n.__c)?(t.__c=b,2&b.__g&&(b.__g|=1)):(_?t.__c=b=new M(w,x):(t.__c=b=new G(w,x),b.constructor=M,b.render=ea),v&&v.sub(b),b.state||(b.state={}),b.__n=i,b.__g|=8,b.__h=[],b.__k=[]),_&&(b.__s||(b.__s=b.state),M.getDerivedStateFromProps&&(b.__s==b.state&&(b.__s=F({},b.__s)),F(b.__s,M.getDerivedStateFromProps(w,b.__s)))),f=b.props,m=b.state,b.__v=t,n.__c){if(w!==f&&_&&!M.getDerivedStateFromProps&&b.componentWillReceiveProps&&b.componentWillReceiveProps(w,x),t.__v==n.__v&&!(8&b.__g)||!(4&b.__g)&&b.shouldComponentUpdate&&!1===b.shouldComponentUpdate(w,b.__s,x)){t.__v!=n.__v&&(b.props=w,b.state=b.__s,b.__g&=-9),t.__e=n.__e,t.__k=n.__k,t.__k.some(function(e){e&&(e.__=t)}),H.push.apply(b.__h,b.__k),b.__k=[],b.__h.length&&a.push(b),l=Y(n);break e}b.componentWillUpdate&&b.componentWillUpdate(w,b.__s,x),_&&b.componentDidUpdate&&b.__h.push(function(){b.componentDidUpdate(f,m,g)})}else _&&!M.getDerivedStateFromProps&&b.componentWillMount&&b.componentWillMount(),_&&b.componentDidMount&&b.__h.push(b.componentDidMount);b.context=x,b.props=w,b.__P=e,b.__g&=-5,y=s.__r,k=_?1:25;do b.__g&=-9,y&&y(t),h=b.render(b.props,b.state=b.__s,b.context);while(8&b.__g&&--k);_&&(H.push.apply(b.__h,b.__k),b.__k=[]),b.state=b.__s,b.getChildContext&&(i=F({},i,b.getChildContext())),_&&n.__c&&b.getSnapshotBeforeUpdate&&(g=b.getSnapshotBeforeUpdate(f,m)),C=h&&h.type===V&&null==h.key?h.props.children:h,w.__P&&(h=l,r=(e=w.__P).namespaceURI,d=o=null,n.props&&n.props.__P!=e&&(n.__k.some(function(e){e&&eo(e,e)}),n.__k=null),l=n.__k&&Y(n,0)),l=Z(e,C,t,n,i,r,o,a,l,d,c),w.__P&&(t.__e=null,l=h),t.__u&=-161,u&&u.some(K),b.__h.length&&a.push(b),1&b.__g&&(b.__g&=-4)}catch(e){if(a.length=p,t.__v=null,d||o)if(e&&e.then){if(t.__u|=128|d,o){for(~($=o.indexOf(l||void 0))||($=o.length);(j=o[$-1])&&8==j.nodeType;)$--;for(;$<o.length;$++)if(j=o[$])if(o[$]=null,S){if(j==T)break}else{if(8!=j.nodeType)break;j.data.startsWith("$s")&&(T=es(S=j))}}if(!S){for(;l&&8==l.nodeType&&l.nextSibling;)l=l.nextSibling;S=l}(h=es(S=t.__c.__z||(t.__c.__z=S)))?(t.__e=S,l=h):t.__e=l,l=l&&l.nextSibling}else o&&o.some(K);else t.__e=n.__e;t.__k||(t.__k=n.__k||[]),t.__k.some(function(e){e&&(e.__=t)}),e&&e.then||function e(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(e))}(t),(h=n.__c)&&h.__v!=t&&((t.__c=h).__v=t),s.__e(e,t,n)}}else l=t.__e=function(e,t,n,i,r,o,a,l,d,c){var h,u,p,b,f,m,g,w,_=n.props||q,v=t.props,x=t.type;if("svg"==x?r="http://www.w3.org/2000/svg":"math"==x?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),o){for(h=0;h<o.length;h++)if((f=o[h])&&(x?f.localName==x:3==f.nodeType)){e=f,o[h]=null;break}}if(!e){if(w=c.ownerDocument||document,!x)return w.createTextNode(v);e=w.createElementNS(r,x,v.is?v:c),l&&(s.__m&&s.__m(t,o),l=!1),o=null}if(x){if(c="template"==x&&e.content||e,o="textarea"==x&&null!=v.defaultValue?null:o&&B.call(c.childNodes),!l&&o)for(_={},h=0;h<e.attributes.length;h++)_[(f=e.attributes[h]).name]=f.value;for(h in _)f=_[h],"dangerouslySetInnerHTML"==h?p=f:"children"==h||h in v||"value"==h&&"defaultValue"in v||"checked"==h&&"defaultChecked"in v||et(e,h,null,f,r);for(h in v)f=v[h],"children"==h?b=f:"dangerouslySetInnerHTML"==h?u=f:"value"==h?m=f:"checked"==h?g=f:l&&"function"!=typeof f||_[h]===f||et(e,h,f,_[h],r);u?(l||p&&(u.__html==p.__html||u.__html==e.innerHTML)||(e.innerHTML=u.__html),t.__k=[]):(p&&(e.textContent=""),("foreignObject"==x||"http://www.w3.org/1998/Math/MathML"==r&&U.test(x))&&(r="http://www.w3.org/1999/xhtml"),Z(c,b,t,n,i,r,o,a,o?o[0]:n.__k&&Y(n,0),l,d),o&&o.some(K)),l&&"textarea"!=x||(h="value","progress"==x&&null==m?e.removeAttribute(h):null==m||m===e[h]&&("progress"!=x||m)||et(e,h,m,_[h],r),h="checked",null!=g&&g!=e[h]&&et(e,h,g,_[h],r))}else _===v||l&&e.data==v||(e.data=v);return e}(n.__e,t,n,i,r,o,a,d,c,e);return(h=s.diffed)&&h(t),l}function es(e,t){if(e&&8==e.nodeType&&e.data.startsWith("$s"))for(var n=1;e=e.nextSibling;){if(8==e.nodeType){if(e.data.startsWith("$s"))n++;else if(e.data.startsWith("/$s")&&!--n)return e}t&&t.push(e)}}function ei(e,t,n){for(var i=0;i<n.length;)er(n[i++],n[i++],n[i++]);s.__c&&s.__c(t,e),e.some(function(t){try{e=t.__h,t.__h=[],e.some(function(e){e.call(t)})}catch(e){s.__e(e,t.__v)}})}function er(e,t,n,i){try{"function"==typeof e?t?t.__x=e(t)||1:i&&(i=i.__c||i.__e)&&(t=i.__x)&&(i.__x=null,"function"==typeof t?t():e(null)):e.current=t}catch(e){s.__e(e,n)}}function eo(e,t,n){var i,r,o,a;if(s.unmount&&s.unmount(e),(i=e.ref)&&(!i.current||i.current==e.__e)&&er(i,null,t,e),i=e.__c){if(i.componentWillUnmount)try{i.componentWillUnmount()}catch(e){s.__e(e,t)}i.__P=i.__n=null}if(i=e.__k)for(a=0;a<i.length;a++)i[a]&&eo(i[a],t,"function"!=typeof e.type||n&&!e.props.__P);n||((i=e.__c)&&(i=i.__z)&&(r=es(i,o=[]))&&(i==e.__e&&o.some(K),K(r),K(i)),K(e.__e)),e.__e=e.__c=e.__=null}function ea(e,t,n){return this.constructor(e,n)}function el(e,t){var n,i,r,o;s.__&&s.__(e,t),9==t.nodeType&&(t=t.documentElement),i=(n=e&&32&e.__u)?null:t.__k,t.__k=J(V,{children:[e]}),r=[],o=[],en(t,t.__k,i||q,q,t.namespaceURI,i?null:t.firstChild?B.call(t.childNodes):null,r,i?i.__e:t.firstChild,n,o),ei(r,t.__k,o),t.__k.props.children=null}s={__e:function(e,t,n,s){for(var i,r,o;t=t.__;)if((i=t.__c)&&(t=i.__v)&&!(1&i.__g)){i.__g|=4;try{if((o=(r=i.constructor)&&r.getDerivedStateFromError)&&i.setState(r.getDerivedStateFromError(e)),i.componentDidCatch&&(i.componentDidCatch(e,s||{}),o=1),o&&8&i.__g)return void(i.__g|=2)}catch(t){e=t}}throw a=0,e}},i=0,G.prototype.setState=function(e,t){var n=this.__s;n&&n!=this.state||(n=this.__s=F({},this.state)),"function"==typeof e&&(e=e(F({},n),this.props)),e&&(F(n,e),this.__v&&(t&&this.__k.push(t),Q(this)))},G.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),Q(this))},G.prototype.render=V,r=[],a=0,l=function(e,t){return e.__v.__b-t.__v.__b},d=Symbol(),c=/(PointerCapture)$|Capture$/i,h=0,u={};var ed=Object.is,ec=0,eh=[],eu=[],ep=s,eb=ep.__r,ef=ep.diffed,em=ep.__c,eg=ep.unmount;function ew(e){var t=p++;ep.__h&&ep.__h(b,t,ec||e),ec=0;var n=b.__H||(b.__H={__:[],__h:[]});return n.__[t]||(n.__[t]={})}function e_(e){return ec=1,ev(eR,e)}function ev(e,t,n){var s,i=ew(2);return i.t=e,i.__c||(i.__=[n?n(t):eR(void 0,t),function(e){var t=(i.__N||i.__)[0],n=i.t(t,e);ed(t,n)||(i.__N=[n,i.__[1]],i.__c.setState({}))}],i.__c=b,b.__f||(b.__f=!0,b.shouldComponentUpdate=(s=b.shouldComponentUpdate,function(e,t,n){var i=this.__H;if(!i)return!0;var r=!1,o=this.props!=e;if(i.__.some(function(e){e.__N&&(r=!0,ed(e.__[0],e.__N[0])||(o=!0))}),s){var a=s.call(this,e,t,n);return r?a||o:a}return!r||o}))),i.__}function ex(e,t){var n=ew(3);!ep.__s&&eE(n.__H,t)&&(n.__P=!0,n.__=e,n.u=t,b.__H.__h.push(n))}function ey(e,t){var n=ew(4);!ep.__s&&eE(n.__H,t)&&(n.__P=!1,n.__=e,n.u=t,b.__h.push(n))}function ek(e){var t,n,s;return ec=5,t=function(){return{current:e}},n=[],eE((s=ew(7)).__H,n)&&(s.__=t(),s.__H=n),s.__}function eC(e){for(var t,n=[];t=eu.shift();)try{ej(t)}catch(s){e?ep.__e(s,{__:(t=t.__P)&&t.__v}):(t.__c=function(){throw s},n.push(t))}eu=n}function eS(){var e;do for(eC(1);e=eh.shift();){var t=e.__H;if(e.__P&&t)try{t.__h.some(ej),t.__h.some(eM),t.__h=[]}catch(n){t.__h=[],ep.__e(n,e.__v)}}while(eu.length)}ep.__k=eC,ep.__r=function(e){eb&&eb(e);var t=e.__c,n=t.__H;n&&(b==t?t.__h=[]:(n.__h.some(ej),n.__h.some(eM)),n.__h=[],n.__.some(function(e){e.__N&&(e.__=e.__N),e.u=e.__N=void 0})),b=t,p=0},ep.diffed=function(e){ef&&ef(e);var t=e.__c;t&&t.__H&&(t.__H.__h.length&&e$(eh.push(t)),t.__H.__.some(function(e){e.u&&(e.__H=e.u)})),b=null},ep.__c=function(e,t){t.some(function(e){try{e.__h.some(ej),e.__h=e.__h.filter(function(e){return!e.__||eM(e)})}catch(t){e.__h=[function(){throw t}]}}),em&&em(e,t)},ep.unmount=function(e){eg&&eg(e);var t,n,s=e.__c;s&&s.__H&&(s.__H.__.some(function(s){try{if(s.__P&&s.__c){if(void 0===n){for(n=e.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}s.__P=n,e$(eu.push(s))}else ej(s)}catch(e){t=e}}),s.__H=void 0,t&&ep.__e(t,s.__v))};var eT="function"==typeof requestAnimationFrame;function e$(e){1!=e&&f==ep.requestAnimationFrame||((f=ep.requestAnimationFrame)||function(e){var t=function(){clearTimeout(n),eT&&cancelAnimationFrame(s),setTimeout(e)},n=setTimeout(t,35),s=eT&&requestAnimationFrame(t)})(eS)}function ej(e){var t=e.__c;"function"==typeof t&&(e.__c=void 0,t())}function eM(e){e.__c=e.__()}function eE(e,t){return!e||e.length!=t.length||t.some(function(t,n){return!ed(t,e[n])})}function eR(e,t){return"function"==typeof t?t(e):t}function eP(e){return String(e<10?Math.round(10*e)/10:Math.round(e))}function eA(e){let[t,n]=[e,"B"];for(let e of["kB","MB","GB","TB"]){if(t<1e3)break;[t,n]=[t/1024,e]}return`${eP(t)} ${n}`}function eD(e){return e>0&&e<.9995?`${Math.round(1e3*e)} ms`:`${eP(e)} s`}function eL(e){return new Date(1e3*e).toLocaleTimeString([],{hourCycle:"h23"})}function eI(e,t,n=`${t}s`){return`${e.toLocaleString("en")} ${1===e?t:n}`}function eN(e,t){return`${eI(e,"row")} \xd7 ${eI(t,"column")}`}var eO=new Set,eW=-400,eq=!1;function eH(e){(e instanceof KeyboardEvent?e.repeat:e.detail>1)?eq&&(e.preventDefault(),e.stopImmediatePropagation()):eq=!1}for(let e of["keydown","mousedown","click","dblclick"])window.addEventListener(e,eH,{capture:!0});function eU(){for(let e of([eW,eq]=[performance.now(),!0],[...eO]))e()}var ez=Symbol.for("pv"),eB=0;function eF(e,t,n,i,r,o){t||(t={});var a,l,d=t;if("ref"in d&&"function"!=typeof e)for(l in d={},t)"ref"==l?a=t[l]:d[l]=t[l];var c={type:e,props:d,key:n,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:ez,__v:--eB,__i:-1,__u:0};return(r||o)&&(c.__source=r,c.__self=o),s.vnode&&s.vnode(c),c}var eK="The sandbox is not running. A cell, or Start, starts it.";function eJ({children:e}){return eF("div",{class:"nbs-empty",children:e})}function eV(e){return eF("details",{class:"nbs-section","aria-label":e.title,hidden:e.hidden,open:!0,children:[eF("summary",{children:e.title}),eF("div",{children:e.children})]})}function eG({kind:e,onClick:t,means:n,instant:s,...i}){return eF("button",{class:`nbs-button nbs-${e??"plain"}`,...function({onClick:e,means:t="",instant:n=!1}){let[,s]=ev(e=>e+1,0),i=()=>s(void 0),r=ek({means:t,since:performance.now(),isBusy:!1}).current;r.means!==t&&([r.means,r.since]=[t,performance.now()]);let o=()=>n?0:Math.max(r.since,eW)+400-performance.now(),a=o();return ey(()=>{let e=a>0?window.setTimeout(i,Math.ceil(a)):void 0;return eO.add(i),()=>{window.clearTimeout(e),eO.delete(i)}}),{type:"button","aria-disabled":r.isBusy||a>0,onClick:async t=>{if(n)return eq=!0,void e();if(!(t.detail>1||r.isBusy||o()>0)){r.isBusy=!0,eU();try{await e()}finally{[r.isBusy,r.since]=[!1,performance.now()],i()}}}}}({onClick:t,means:n,instant:s}),...i})}function eY(e){return eF("input",{type:"text","aria-label":e.name,placeholder:e.hint??e.name,spellcheck:!1,value:e.value,onInput:t=>e.onInput(t.currentTarget.value),onKeyDown:({key:e,isComposing:t,currentTarget:n})=>{"Enter"!==e||t||n.nextElementSibling.click()}})}function eQ({text:e}){let t=[...e];return eF("span",{class:"nbs-name nbs-code",title:e,children:[eF("span",{children:t.slice(0,-14).join("")}),eF("span",{children:t.slice(-14).join("")})]})}function eX({tone:e,children:t}){return eF("span",{class:`nbs-badge nbs-${e}`,children:t})}function eZ(e){if(!e.rows.length)return eF(eJ,{children:e.empty});let t=Array.isArray(e.columns)?e.columns:Object.entries(e.columns),n=t.map(([,e])=>e.replace(/\w+/g,"nbs-$&"));return eF("table",{children:[eF("thead",{children:eF("tr",{children:t.map(([e],t)=>eF("th",{class:n[t],children:e}))})}),eF("tbody",{children:e.rows.map((t,s)=>eF(V,{children:[eF("tr",{children:t.map((e,t)=>eF("td",{class:n[t],children:e}))}),e.below?.[0]===s&&eF("tr",{children:eF("td",{class:"nbs-below",colSpan:t.length,children:e.below[1]})})]},s))})]})}var e0=class extends w.Dialog{get yeses(){return[...this.node.querySelectorAll(".jp-mod-accept")]}resolve(e){e&&this.yeses[0]?.hasAttribute("aria-disabled")||(eU(),super.resolve(e))}onAfterAttach(e){for(let t of(super.onAfterAttach(e),this.yeses))t.setAttribute("aria-disabled","true"),window.setTimeout(()=>t.removeAttribute("aria-disabled"),400)}};async function e1({text:e,verb:t},n="Cancel"){return await e2(e,[w.Dialog.warnButton({label:t})],n)===0}async function e2(e,t,n){let s=new T.Widget;for(let t of(s.addClass("nbs-question"),e.split("\n"))){let e=t.startsWith(" ")?"nbs-named":"",n=`${t.trimStart()}
`;s.node.append(Object.assign(document.createElement("div"),{className:e,textContent:n}))}let i=new e0({title:"nb-sandbox asks",body:s,buttons:[w.Dialog.cancelButton({label:n}),...t],defaultButton:0});i.addClass("nbs-dialog");let{button:r}=await i.launch();return r.accept?t.findIndex(e=>e.label===r.label):-1}var e3=new WeakMap,{execute:e8}=S.CodeCell;function e6(e,t){for(let n of(e3.get(e)===t&&e3.delete(e),t.waiting.splice(0)))n()}S.CodeCell.execute=async(e,t,...n)=>{let s=e3.get(t);if(s?.isDue&&s.cell===e)e6(t,s);else if(s){let t=e.model.sharedModel.getSource();if(e.model.executionState="running",await new Promise(e=>s.waiting.push(e)),e.isDisposed||(e.model.executionState="idle",s.isDropped||e.model.sharedModel.getSource()===t||(s.isDropped=!0,w.Notification.warning("A cell was edited while it waited, so it and the cells behind it were not run.",{autoClose:8e3})),s.isDropped))return}return e8(e,t,...n)};var e4=e=>w.Notification.warning(P(e),{autoClose:8e3});function e5({model:e,run:t}){let n=t?.running&&t.clock;if(!n)return eF(V,{children:"sandbox"});let s=Math.max(n.limit,60),i={cell:t.id,call:n.number,seconds:s};return eF(V,{children:["sandbox \xb7 ",function({elapsed:e,limit:t}){return`${Math.floor(e)} s${t?` of ${eD(t)}`:""}`}(n),t.canExtend&&n.limit>0&&eF(eG,{class:"",title:"Give this run more time","aria-label":`Give this cell ${eD(s)} more`,means:`${n.number} ${n.limit}`,onClick:()=>e.link.request("more_time",i).catch(e4),children:["+",eD(s)]})]})}function e9(e){let{question:t,running:n}=e.run;return t?eF(e7,{...e},t.key):n?null:eF(te,{...e})}function e7({model:e,run:t}){let n=n=>e.link.request("answer",{cell:t.id,key:t.question?.key,agrees:n}).catch(e4);return eF(V,{children:[eF("div",{class:"nbs-question",role:"alert",children:["nb-sandbox asks: ",t.question?.text]}),eF(eG,{class:"jp-mod-styled jp-mod-reject",onClick:()=>n(!1),children:"Refuse"}),eF(eG,{class:"jp-mod-styled jp-mod-warn",onClick:()=>n(!0),children:"Allow"})]})}function te({model:e,cell:t,run:n}){let[s,i]=e_(null),[r,o]=e_({text:"",hasFailed:!1}),{content:a,sessionContext:l}=e.panel,d=t.model.sharedModel,c=async()=>{a.deselectAll(),a.activeCellIndex=a.widgets.indexOf(t),a.activeCell===t&&await x.NotebookActions.run(a,l)},h=s??n.offers;return h.length||r.text?eF(V,{children:[h.map(({key:r,label:a,reruns:h})=>eF(eG,{class:"jp-mod-styled jp-mod-accept",onClick:()=>s||(async(s,r)=>{i(n.offers),o({text:"",hasFailed:!1});try{await async function(e,t,n,s){if(e3.has(e))throw Error("Another cell's button is working. Wait for it.");let i={cell:t,isDue:!1,isDropped:!1,waiting:[]};e3.set(e,i);try{i.isDue=await n()}catch(t){throw i.isDropped=t instanceof R,e6(e,i),t}(i.isDue?s():Promise.resolve()).finally(()=>e6(e,i))}(l,t,()=>(async(s,i)=>{let r=N(d.getSource()),a={cell:n.id,key:s,header:r},l=await e.link.request("take_offer",a,{ask:e1});if(t.isDisposed)return!1;let c=N(d.getSource());return i&&(c||!e.needsHeader)?(l.text&&w.Notification.info(l.text,{autoClose:8e3}),c===r&&l.header!==r&&d.updateSource(0,c.length,l.header),!0):(o({text:l.text,hasFailed:!1}),!1)})(s,r),c)}catch(e){e instanceof E||o({text:P(e),hasFailed:!0})}finally{i(null)}})(r,h),children:h?`${a} and run again`:a},r)),eF("span",{role:"status",class:r.hasFailed?"nbs-failed":"",children:s?"Working…":r.text})]}):null}var tt="nb_sandbox_mark";function tn(e){void 0!==e.getMetadata(tt)&&e.deleteMetadata(tt)}var ts=class{constructor(e){this.model=e,this.decorations=new WeakMap,this.followed=new WeakSet,this.isDue=!1;let{panel:t,link:n}=e,s=()=>this.drawSoon(),i=(n,{notebook:i,cell:r})=>{if(i===t.content&&r instanceof S.CodeCell)for(let n of((async function(e,t){let n=t.outputArea.future,s=e.hasSandboxedKernel,i=await n?.done.catch(()=>void 0);if(!i||t.isDisposed||t.outputArea.future!==n)return;let{payload:r=[],execution_count:o}=i.content;(s||r.some(({source:e})=>"nb-sandbox"===e))&&o&&o===t.model.executionCount&&e.choice.stamp?t.model.setMetadata(tt,`${e.choice.stamp}:${o}`):tn(t.model)})(e,r).then(s),r.outputArea.widgets.filter(ti)))n.dispose(),t.sessionContext.session?.kernel?.removeInputGuard()},r=n.subscribe(s);e.onChoice=s,x.NotebookActions.executed.connect(i),t.content.cellInViewportChanged.connect(s),t.context.model.cells.changed.connect(s),t.disposed.connect(()=>{r(),x.NotebookActions.executed.disconnect(i)})}drawSoon(){this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.model.panel.isDisposed||this.draw()}))}draw(){let{panel:e,link:t,choice:n}=this.model,s=new Map(t.state?.cells.map(e=>[e.id,e]));for(let t of e.content.widgets){if(!(t instanceof S.CodeCell))continue;this.follow(t);let e=s.get(t.model.id),i=!!e?.running||function(e,t){let[n,s]=String(e.getMetadata(tt)).split(":");return n===t&&s===String(e.executionCount)}(t.model,n.stamp);!t.isPlaceholder()&&(i||this.decorations.has(t))&&this.decorate(t,i,i?e:void 0)}}follow(e){if(this.followed.has(e))return;this.followed.add(e);let{model:t}=e;t.metadataChanged.connect(()=>this.drawSoon()),t.stateChanged.connect((e,{name:n,newValue:s})=>{"executionCount"===n&&(null===s&&tn(t),this.drawSoon())})}decorate(e,t,n){let s=this.decorations.get(e)??this.attach(e),{mark:i,bar:r}=s;e.toggleClass("nbs-sandboxed",t),i.hidden=!t;let o=JSON.stringify(n??null);s.drawn!==o&&(s.drawn=o,el(eF(e5,{model:this.model,run:n}),i),el(n?eF(e9,{model:this.model,cell:e,run:n}):null,r.node),n?.question&&n.question.key!==s.asked&&(s.asked=n.question.key,this.model.panel.content.scrollToCell(e,"end")))}attach(e){let t=document.createElement("span");t.className="nbs-cell-mark",t.title="This cell's output came from a sandbox",e.inputArea?.parent?.node.append(t);let n=new T.Widget;n.addClass("nbs-offers"),e.layout.addWidget(n);let s={mark:t,bar:n,drawn:""};return this.decorations.set(e,s),s}};function ti(e){return e.hasClass("jp-OutputArea-stdin-item")}var tr="on"===$.PageConfig.getOption("nbSandboxRelay");async function to(e,t="GET",n=j.ServerConnection.makeSettings()){let s=$.URLExt.join(n.baseUrl,"nb-sandbox",e),i=await j.ServerConnection.makeRequest(s,{method:t},n);if(!i.ok)throw await j.ServerConnection.ResponseError.create(i);return i}var ta=class{constructor(){this.link=new A(e=>this.socket?.send(JSON.stringify(e))),this.socket=null,this.kernel=null,this.retry=0}follow(e){e&&e===this.kernel||(this.kernel?.statusChanged.disconnect(this.onStatus,this),this.close(),this.link.receive({type:"connected"===this.link.presence?"gone":"absent"}),this.kernel=e,e?.statusChanged.connect(this.onStatus,this),this.open())}dispose(){this.follow(null)}onStatus(e,t){["restarting","autorestarting","dead"].includes(t)&&"connected"===this.link.presence&&this.lose(0)}lose(e=2e3){this.close(),"connected"===this.link.presence&&this.link.receive({type:"gone"}),this.retry=window.setTimeout(()=>this.open(),e)}open(){let e=this.kernel;if(!e||e.isDisposed||"dead"===e.status)return;let t=e.serverSettings,n=t.appendToken&&t.token,s=$.URLExt.join(t.wsUrl,"nb-sandbox/kernels",e.id);this.socket=new t.WebSocket(n?`${s}?token=${encodeURIComponent(n)}`:s),this.socket.onmessage=e=>this.link.receive(JSON.parse(e.data)),this.socket.onclose=()=>this.lose()}close(){window.clearTimeout(this.retry),this.socket&&(this.socket.onmessage=this.socket.onclose=null),this.socket?.close(),this.socket=null}},tl=new M.LabIcon({name:"nb-sandbox:icon",svgstr:'<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>'}),td="nb-sandbox";function tc(e,t=""){return e.specs?.kernelspecs[t.toLowerCase()]?.metadata?.nb_sandbox!==void 0}var th=class{constructor(e,t){this.panel=e,this.onChange=t,this.stamp="",this.badge=new T.Widget,this.asked=0;let{context:n,sessionContext:s}=e;this.badge.addClass("nbs-badge"),this.badge.node.title="This notebook runs only in a sandbox, until you choose another kernel",this.badge.node.append(tl.element({tag:"span"}),"Sandboxed"),this.badge.hide();let i=()=>void this.refresh().catch(console.warn);n.pathChanged.connect(i),s.kernelChanged.connect(i),n.ready.then(()=>{e.isDisposed||(e.toolbar.insertAfter("spacer","nb-sandbox-badge",this.badge),i())});let r=s.changeKernel.bind(s);s.changeKernel=(e={})=>this.changeKernel(e,r)}async refresh(){let e=++this.asked,t=await (await this.request("GET")).json();e!==this.asked||this.panel.isDisposed||(this.isSandboxed=t.sandboxed,this.stamp=t.stamp,this.badge.setHidden(!t.sandboxed),this.onChange())}async changeKernel(e,t){let{context:n,sessionContext:s,title:i}=this.panel,{specsManager:r,kernelManager:o}=s,a=[...o?.running()??[]],l=a.find(({id:t})=>t===e.id)?.name??e.name;if(await this.refresh().catch(console.warn),!this.isSandboxed||tc(r,l))return t(e);let d=r.specs?.kernelspecs[l??""]?.display_name??"that kernel",c=`Take ${i.label} out of the sandbox?
In ${d}, its cells run on this machine with all of your access, and script that is saved in its file can run when it is next opened.`;if(!await e1({text:c,verb:"Leave the sandbox"},"Stay in the sandbox"))return s.session?.kernel??t({name:td});n.model.deleteMetadata("kernelspec");try{await this.request("DELETE")}catch(e){return await (0,w.showErrorMessage)("It is still sandboxed",P(e)),s.session?.kernel??null}s.kernelPreference={...s.kernelPreference,name:l};let h=await t(e);return await h?.spec,n.contentsModel?.writable&&n.save(),h}async request(e){let{context:t,sessionContext:n}=this.panel;return to(`notebooks/${$.URLExt.encodeParts(t.localPath)}`,e,n.sessionManager.serverSettings)}},tu=/^(?:files|notebooks|tree|(?:lab|doc)\/(?:workspaces\/[^/]+\/)?tree)\/([^?#]+\.ipynb)(?:[?#]|$)/,tp=`#nb-sandbox-sidebar {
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

/* A variable's table */
.nbs-table {
  min-height: 120px !important;
  background: var(--jp-layout-color0);
}
/* Notebook's areas are as small as they may be, and its side panel ignores what it holds. */
#jp-down-stack .nbs-table {
  min-height: 40vh !important;
}
#jp-right-stack:has(#nb-sandbox-sidebar:not(.lm-mod-hidden)) {
  min-width: 291px !important;
}
.nbs-table-line {
  min-height: 26px;
  max-height: 26px;
  padding: 0 8px;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: var(--jp-ui-font-size1) / 26px var(--jp-ui-font-family);
  text-overflow: ellipsis;
  white-space: pre;
}
.nbs-table-line > span + span {
  margin-left: 12px;
}
.nbs-table-line > [role="status"]:not(:empty) {
  padding: 2px 6px;
  border-left: 3px solid var(--jp-warn-color1);
  background: rgba(255, 152, 0, 0.15);
}
.nbs-table .lm-DataGrid {
  border-color: var(--jp-border-color2);
}
.nbs-table .lm-DataGrid-scrollCorner {
  background: var(--jp-layout-color1);
}
`,tb=class{constructor(e){this.link=e,this.notification="",this.message="",this.offered=""}draw(){let e=this.link.state?.cells.find(e=>""===e.id);e?.running?e.building&&e.building!==this.message&&this.show(e.building):this.dismiss();let t=e?.failure?e.offers.map(e=>e.key).join():"";e&&t&&t!==this.offered&&(this.offered=t,this.offer(e))}dismiss(){this.notification&&w.Notification.dismiss(this.notification),this.notification=this.message=""}show(e){this.message=e;let t=()=>void this.link.request("stop",{calls:[],tasks:[],build:!0});this.notification?w.Notification.update({id:this.notification,message:e}):this.notification=w.Notification.emit(e,"in-progress",{autoClose:!1,actions:[{label:"Stop",callback:t}]})}async offer({failure:e,offers:t}){let n=t.map(({label:e})=>w.Dialog.okButton({label:e})),s=t[await e2(e,n,"Not now")];try{s&&await this.link.request("take_offer",{cell:"",key:s.key},{ask:e1})}catch(e){if(e instanceof E||e instanceof R)return;w.Notification.warning(P(e),{autoClose:!1})}}},tf=`exec(${JSON.stringify('"""What an open sidebar runs in a plain kernel, to load the magics as a first %%sandbox would.\n\nNobody has asked for it, and the notebook\'s folder may be a stranger\'s. So that folder is off\n``sys.path`` meanwhile. In a kernel that has run no cell it stays off until the kernel next runs\ncode, since the sidebar\'s requests import more.\n"""\n\nimport sys\n\nfrom IPython import get_ipython\n\nshell = get_ipython()\nplaces = [place for place, folder in enumerate(sys.path) if folder == ""]\n\n\ndef put_back():\n    shell.events.unregister("pre_execute", put_back)\n    for place in places:\n        sys.path.insert(place, "")\n\n\nshell.events.register("pre_execute", put_back)\nsys.path[:] = [folder for folder in sys.path if folder != ""]\ntry:\n    import nb_sandbox\n\n    nb_sandbox.load_ipython_extension(shell)\nfinally:\n    if shell.execution_count > 1:\n        put_back()\n')}, {})`;function tm(e){let t=new ta,n=()=>t.follow(e.session?.kernel??null);return e.kernelChanged.connect(n),e.session?.kernel&&n(),[t.link,()=>{e.kernelChanged.disconnect(n),t.dispose()}]}var tg=class{constructor(e){this.panel=e,this.onChoice=()=>void 0,this.onLine="",this.kernel="",this.ended="",this.warning="",this.hasLoaded=!1;let[t,n]=tm(e.sessionContext);this.link=t,this.choice=new th(e,()=>this.onChoice());let s=new tb(t),i=t.subscribe(()=>{s.draw(),this.onState(),this.notePicked()}),r=e.sessionContext;r.statusChanged.connect((e,t)=>{["restarting","autorestarting","dead"].includes(t)?this.onKernelEnded():this.load()}),r.kernelChanged.connect(()=>{this.onKernelEnded(),this.ended=""}),r.propertyChanged.connect(()=>t.watch(t.isWatched)),e.disposed.connect(()=>{i(),n(),s.dismiss(),this.onLine="",this.endWarning()})}get hasSandboxedKernel(){let{specsManager:e,session:t}=this.panel.sessionContext;return tc(e,t?.kernel?.name)}get needsHeader(){let e=this.link.state;return!e||!(e.sandboxedKernel||e.onLine)}watch(e){this.link.watch(e,sessionStorage.getItem(this.pickedKey)??void 0),this.load()}get pickedKey(){return`nb-sandbox:picked:${this.panel.context.path}`}notePicked(){let e=this.link.state?.sandbox;e?.attached?sessionStorage.setItem(this.pickedKey,e.key):e&&sessionStorage.removeItem(this.pickedKey)}load(){let e=this.panel.sessionContext.session?.kernel;this.link.isWatched&&"connected"!==this.link.presence&&!this.hasLoaded&&e?.status==="idle"&&(this.hasLoaded=!0,e.info.then(({implementation:t,language_info:n})=>{"ipython"!==t||"python"!==n.name||e.isDisposed||e.requestExecute({code:"",silent:!0,stop_on_error:!1,user_expressions:{load:tf}})}))}onKernelEnded(){this.hasLoaded=!1,this.warnIfItWasOn()}onState(){"connected"===this.link.presence?this.hasLoaded=!1:this.load();let{state:e}=this.link;e&&e.kernel!==this.ended&&([this.kernel,this.onLine]=[e.kernel,e.onLine],e.onLine&&this.endWarning())}warnIfItWasOn(){let e=this.onLine;if(!e)return;[this.ended,this.onLine]=[this.kernel,""];let t=()=>this.panel.sessionContext.session?.kernel?.requestExecute({code:e,store_history:!1});window.setTimeout(()=>{this.panel.isDisposed||(this.endWarning(),this.warning=w.Notification.warning(`%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,{autoClose:!1,actions:[{label:"Turn it on again",callback:t}]}))})}endWarning(){this.warning&&w.Notification.dismiss(this.warning),this.warning=""}},tw=class{constructor(e,t,n){this.node=e,this.lead=n,this.outer=document.createElement("iframe"),this.note=document.createElement("div"),this.lacks=new Set,this.failure="",this.onMessage=({source:e,data:t})=>{let{inner:n}=this;if(!t||!n||e!==n&&e?.parent!==n)return;let{height:s,lacks:i,failure:r,isDrawn:o}=t;"number"==typeof s&&(this.outer.style.height=`${Math.min(s,2e4)}px`),"string"==typeof i&&this.lacks.size<=5&&this.lacks.add(tv(i)),this.tell("string"==typeof r?`It failed: ${tv(r)}`:this.failure),o&&(this.node.dataset.drawn=""),this.onReport?.(t)},e.classList.add("nbs-frame","tex2jax_ignore","mathjax_ignore"),this.outer.style.height=`${t}px`,this.note.className="nbs-frame-note",this.note.role="status",t_(this.outer,""),e.replaceChildren(this.outer,this.note),window.addEventListener("message",this.onMessage)}load({policy:e,allows:t,html:n,isOurs:s}){s&&(m??(m=document.body.appendChild(Object.assign(t_(document.createElement("iframe"),""),{hidden:!0,srcdoc:" "}))));let i=t_(document.createElement("iframe"),t);i.style.cssText="display:block;width:100%;height:100vh;border:0",i.srcdoc=`<!DOCTYPE html><style>body{margin:0;font:14px sans-serif}</style>${n}`,t_(this.outer,s?`${t} allow-same-origin`:t).srcdoc=`<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="${e}"><meta http-equiv="x-dns-prefetch-control" content="off"><body style="margin:0">${i.outerHTML}`}send(e){this.lacks.clear(),this.tell(""),delete this.node.dataset.drawn,this.inner?.postMessage(e,"*")}tell(e){this.failure=e;let t=[...this.lacks].slice(0,5).join("; "),n=this.lacks.size>5?", and more":"";this.note.textContent=`${t&&`${this.lead} ${t}${n}.`} ${e}`.trim()}collapse(){this.outer.style.height="0"}dispose(){window.removeEventListener("message",this.onMessage)}get inner(){let e=this.outer.contentWindow;return e?.length?e[0]:void 0}};function t_(e,t){return e.setAttribute("sandbox",t),Object.assign(e,{referrerPolicy:"no-referrer",title:"Sandboxed output"})}function tv(e){return e.length>300?`${e.slice(0,300)}…`:e}var tx=crypto.getRandomValues(new Uint32Array(4)).join("");function ty(e){return"plotly"===e.grammar?"plotly":"vega"}var tk=class{constructor(e,t){this.chart=t,this.theme=new MutationObserver(()=>this.isDark!==tC()&&this.draw()),this.isDark=tC(),this.hasLibrary=!1,this.library=ty(t),this.frame=new tw(e,360,"A sandbox's chart can't use the network, so this one lacks")}async start(e){let{frame:t,library:n}=this,s=window.setTimeout(()=>t.tell("Fetching the library…"),1500);try{let s=await e(n);t.onReport=({isReady:e})=>e&&this.draw(s)}catch(e){return t.collapse(),t.tell(P(e))}finally{window.clearTimeout(s)}let i=`default-src 'none'; script-src 'nonce-${tx}' ${"plotly"===n?"'unsafe-eval'":""};style-src 'unsafe-inline'; img-src data: blob:; connect-src data: blob:; worker-src data: blob:;form-action 'none'; base-uri 'none'`,r=`<style>.vega-embed, svg.marks { max-width: 100%; height: auto }</style><body><script nonce="${tx}">"use strict";(()=>{function P(e){return e instanceof Error?e.message:String(e)}function O(e,t){let[n,r]=[!1,0],o=()=>{!n||!r||([n,r]=[!1,r-1],t())},a=()=>{n=!0,setTimeout(o,1e3)};e.addEventListener("webglcontextlost",a,{capture:!0}),new IntersectionObserver(i=>{r=i.at(-1)?.isIntersecting?10:0,o()}).observe(document.documentElement)}var p="#111",d="#e0e0e0",N=/(bgcolor|"background)":|"fill":\\{|"(black|#000(000)?|rgba?\\(0, ?0, ?0[,)].*?)"/i;function m(e){return N.test(JSON.stringify(e))}function h(e,t){e.style.background=t?p:"#fff",e.style.color=t?d:"#000",e.style.colorScheme=t?"dark":"light"}var U="nested";function s(e){(window.name===U?parent:window).parent.parent.postMessage(e,"*")}var E=0;function y(){let e=document.documentElement,t=Math.ceil(e.getBoundingClientRect().height)+innerHeight-e.clientHeight;t!==innerHeight&&t-innerHeight!==E&&s({height:t}),E=t-innerHeight}function q(e){s({lacks:/^https?:\\/\\/[^/]+/.exec(e)?.[0]??e})}document.addEventListener("securitypolicyviolation",({blockedURI:e})=>q(/^(inline|eval)$/.test(e)?"script of its own":e));var I=360,S="#E5ECF6",M=new Map([["white",p],["#2a3f5f",d],[S,"#262d38"],["#EBF0F8","#262d38"],["#C8D4E3","#3b4657"]]),$={type:"GeometryCollection",geometries:[]},J=["coastlines","land","ocean","lakes","rivers","countries","subunits"];async function R(e,t,n){let{data:r=[],layout:o={},frames:a,config:i}=JSON.parse(t,K(t)),{template:c,...l}=o,g=c?.layout?.plot_bgcolor===S,x=n&&g&&!m([r,l]);x&&(o.template=_(c)),h(e,x),D(r,o),PlotlyGeoAssets.topojson=new Proxy({},{get:z}),e.style.height=\`$\{Number(o.height)||I}px\`;let L=r.map(u=>u.type),H=await Plotly.newPlot(e,{data:r,layout:o,frames:a,config:{responsive:!0,...i,displaylogo:!1,showSendToCloud:!1}}),k=L.find((u,A)=>u&&u!==(H._fullData?.[A]?.type??u));if(k)throw new Error(\`Jupyter's plotly.js $\{Plotly.version} has no $\{k} traces.\`)}function _(e){let t=JSON.parse(JSON.stringify(e),(r,o)=>M.get(o)??o),n={bgcolor:"#c8d4e3",font:{color:p}};return t.layout.updatemenudefaults=n,t.layout.xaxis={...t.layout.xaxis,rangeselector:n},t}function K(e){if(/"(source|geojson|topojsonURL|plotlyServerURL)"/.test(e))return(t,n)=>{if(!(/^(source|geojson|\\w+URL)$/.test(t)&&typeof n=="string")||n.startsWith("data:"))return n;t.endsWith("URL")||s({lacks:\`the $\{t==="source"?"image or layer":"shapes"} at $\{n}\`})}}function D(e,t){var n;for(let{type:r,subplot:o}of e){let a=/^(?:scatter|choropleth|density)(map.*)/.exec(r)?.[1];if(!a)continue;let i=t[n=o??a]??(t[n]={}),c=i.layers?.filter(l=>!Array.isArray(l.source));(i.style!=="white-bg"||c?.length!==i.layers?.length)&&s({lacks:"map tiles"}),Object.assign(i,{style:"white-bg",layers:c})}}function z(){s({lacks:"the outlines of countries"});let e=Object.fromEntries(J.map(t=>[t,$]));return{type:"Topology",arcs:[],objects:e}}var B=["theme","renderer","scaleFactor","formatLocale","timeFormatLocale","padding"],F={export:!0,source:!1,compiled:!1,editor:!1},G={background:p,view:{stroke:"#444"},axis:{gridColor:"#333",domainColor:"#888",tickColor:"#888"},text:{fill:d},rule:{stroke:d}},w;async function C(e,t,n,r){let{usermeta:o,...a}=JSON.parse(t),i=o?.embedOptions??{},c=Object.fromEntries(Object.entries(i).filter(([g])=>B.includes(g))),l=n&&!c.theme&&!m(a);h(e,l),e.style.width=a.width==="container"?"calc(100% - 38px)":"",console.error=(...g)=>s({failure:String(g.at(-1))}),w?.finalize(),w=await vegaEmbed(e,a,{...c,...l&&{theme:"dark",config:G,tooltip:{theme:"dark"}},mode:r==="vega"?"vega":"vega-lite",actions:i.actions===!1?!1:F,ast:!0,loader:{sanitize:T,load:W}}),JSON.stringify(w?.vgSpec.marks??[]).includes('"href":')&&s({lacks:"its links"})}async function T(e,{context:t}){if(t!=="href"&&e.startsWith("data:"))return{href:e};throw t!=="href"&&s({lacks:\`the $\{t??"data"} at $\{e}\`}),new Error("It can't use the network.")}async function W(e){return(await fetch((await T(e,{})).href)).text()}var{nonce:Q}=document.currentScript,f=document.body.appendChild(document.createElement("div")),b=Promise.resolve(),V=new ResizeObserver(y),v;async function j({grammar:e,spec:t,library:n,isDark:r}){try{n&&document.head.append(Object.assign(document.createElement("script"),{nonce:Q,text:n})),await(e==="plotly"?R(f,t,r):C(f,t,r,e))}catch(o){s({failure:P(o)})}y(),V.observe(document.documentElement),s({isDrawn:!0})}addEventListener("message",({source:e,data:t})=>{e===parent.parent&&(v={...t,library:void 0},b=b.then(()=>j(t)))});O(f,()=>b=b.then(()=>v&&j(v)));new MutationObserver(()=>{for(let e of f.querySelectorAll("svg a[*|href], .maplibregl-map a[href]")){for(let t of["href","xlink:href"])e.removeAttribute(t);s({lacks:"its links"})}}).observe(f,{subtree:!0,childList:!0});s({isReady:!0});})();
<\/script>`;t.load({policy:i,allows:"allow-scripts allow-downloads",html:r,isOurs:!0}),this.theme.observe(document.body,{attributeFilter:["data-jp-theme-light"]})}update(e){this.chart=e,this.draw()}dispose(){this.theme.disconnect(),this.frame.dispose()}draw(e){if(this.hasLibrary||(this.hasLibrary=void 0!==e),!this.hasLibrary)return;let{grammar:t,spec:n}=this.chart;this.isDark=tC(),this.frame.send({grammar:t,spec:n,library:e,isDark:this.isDark})}};function tC(){return"false"===document.body.dataset.jpThemeLight}var tS="application/vnd.nb-sandbox.chart.v1+json",tT="application/vnd.nb-sandbox.page.v1+json",t$=new Map;function tj(e){let t=t$.get(e)??async function(e){if(!tr)throw Error("To draw this chart, restart Jupyter, so that it loads nb-sandbox.");let t=await to(`libraries/${e}`);return(await t.json()).script}(e);return t$.set(e,t),t.catch(()=>t$.delete(e)),t}var tM=class extends T.Widget{constructor(){super(...arguments),this.sight=new IntersectionObserver(e=>{e.some(e=>e.isIntersecting)&&(this.sight.disconnect(),this.view?.start(tj))},{scrollMargin:"600px"})}async renderModel(e){let t=e.data[tS]??{};if(this.view?.library===ty(t))return this.view.update(t);this.view?.dispose(),this.view=new tk(this.node,t),this.sight.observe(this.node)}dispose(){this.sight.disconnect(),this.view?.dispose(),super.dispose()}},tE=class extends T.Panel{constructor(e,t){super(),this.registry=e,this.scripts=t,this.draw=()=>void 0,this.onChange=()=>this.draw(),t.listeners.add(this.onChange)}async renderModel(e){var t,n;let{[tT]:s,...i}=e.data;String(i["text/html"]).includes("<iframe")&&delete i["text/html"];let r=s??{},o=String(e.metadata[tT]?.id),a=()=>{var e,t;let n,s;this.draw=()=>void 0,this.clear(),this.frame=(e=this.add(new T.Widget).node,t=[...this.scripts.libraries(),r],n=new tw(e,480,"This output could not load"),s='<style>html{background:#fff}</style><script>"use strict";(()=>{var n="nested";function c(e){(window.name===n?parent:window).parent.parent.postMessage(e,"*")}var r=0;function o(){let e=document.documentElement,t=Math.ceil(e.getBoundingClientRect().height)+innerHeight-e.clientHeight;t!==innerHeight&&t-innerHeight!==r&&c({height:t}),r=t-innerHeight}function i(e){c({lacks:/^https?:\\/\\/[^/]+/.exec(e)?.[0]??e})}document.addEventListener("securitypolicyviolation",({blockedURI:e})=>i(/^(inline|eval)$/.test(e)?"script of its own":e));var s=`<script>window.name = "${n}"; ${document.currentScript?.textContent}<\\/script>`;window.name!==n&&(addEventListener("load",()=>{o(),new ResizeObserver(o).observe(document.documentElement)}),addEventListener("DOMContentLoaded",()=>{for(let e of document.querySelectorAll("iframe"))e.srcdoc&&(e.srcdoc=s+e.srcdoc)}));addEventListener("error",({target:e})=>e instanceof HTMLScriptElement&&i(e.src||"a script"),{capture:!0});})();\n<\/script>'+t.map(e=>String(e.html)).join(""),n.load({policy:"default-src 'unsafe-inline' 'unsafe-eval' data: blob:\n    https://cdn.bokeh.org\n    https://cdn.jsdelivr.net/npm/\n    https://cdn.jsdelivr.net/gh/python-visualization/\n    https://cdn.plot.ly\n    https://cdnjs.cloudflare.com/ajax/libs/\n    https://code.jquery.com\n    https://netdna.bootstrapcdn.com\n    https://www.unpkg.com\n    https://tile.openstreetmap.org\n    https://*.tile.openstreetmap.org\n    https://*.basemaps.cartocdn.com;\nframe-src 'none';\nobject-src 'none';\nform-action 'none';\nbase-uri 'none'\n",allows:"allow-scripts",html:s}),n)};this.clear(),this.draw=()=>!r.library&&this.scripts.mayRun(o)&&a(),r.library||(t=this.add(new T.Widget).node,n=()=>(a(),this.scripts.agree(o,this.node)),t.className="nbs-frame-offer",el(eF(V,{children:[eF(eG,{onClick:n,children:"Show it"}),eF("span",{children:"This output has script. Once shown, it could send out what the sandbox holds."})]}),t));let l=this.registry.preferredMimeType(i,e.trusted?"any":"ensure"),d=l?this.add(this.registry.createRenderer(l)):void 0;await d?.renderModel(e),this.draw()}dispose(){this.scripts.listeners.delete(this.onChange),this.clear(),super.dispose()}add(e){return this.addWidget(e),e}clear(){for(let e of(this.frame?.dispose(),[...this.widgets]))e.dispose()}};function tR(e,t){let n=(t,n)=>e.addFactory({safe:!0,mimeTypes:[t],createRenderer:n},-15);n(tS,()=>new tM),n(tT,()=>new tE(e,t))}var tP=class{constructor(e){if(this.model=e,this.listeners=new Set,this.live=new Map,this.loaded=new Map,!e)return;let{context:t,sessionContext:n}=e.panel;n.iopubMessage.connect((e,{content:t})=>{let{data:n,metadata:s}=t,i=s?.[tT];i&&(this.live.set(i.id,{mayRun:i.allowed}),this.keepLibrary(n?.[tT],i.allowed),this.notify())}),t.ready.then(()=>{for(let e of t.model.cells){let{outputs:t}=e;for(let e=0;t&&e<t.length;e++)this.keepLibrary(t.get(e).data[tT],!1)}})}libraries(){return[...this.loaded.values()].map(e=>e.page)}mayRun(e){return[this.live.get(e),...this.loaded.values()].every(e=>e?.mayRun)}async agree(e,t){if(!this.model||!this.live.has(e))return;for(let e of[...this.live.values(),...this.loaded.values()])e.mayRun=!0;this.notify();let n=this.model.panel.content.widgets.find(e=>e.node.contains(t));await this.model.link.request("show_scripts",{cell:n?.model.id??""}).catch(e=>{let t=`It is shown, but later outputs will ask again. ${P(e)}`;w.Notification.info(t,{autoClose:8e3})})}keepLibrary(e,t){e?.library&&this.loaded.set(e.library,{page:e,mayRun:t})}notify(){for(let e of[...this.listeners])e()}},[tA,tD,tL]=[7.3,56,320],tI=class{constructor(e,t,n){this.lumino=e,this.pages=t,this.size={rows:0,columns:0,levels:0},this.fitted=new Map,this.isDue=!1,this.drawn="";let s=()=>this.size,i=this.text.bind(this);this.model=new class extends e.DataModel{constructor(){super(...arguments),this.rowCount=e=>"body"===e?s().rows:2,this.columnCount=e=>"body"===e?s().columns:s().levels,this.data=i,this.tell=this.emitChanged}};let r=this.widget=new e.DataGrid({defaultSizes:{rowHeight:22,columnWidth:110,rowHeaderWidth:80,columnHeaderHeight:22}});!function(e){let{_drawCells:t,_blitContent:n}=e;if(!t||n?.length!==7)return console.warn("nb-sandbox doesn't know this version's grid, so tables may be slow.");e._drawCells=s=>{let i,[r,o,a,l]=[1/0,1/0,0,0];e._blitContent=(e,t=0,n=0,s=0,d=0)=>{i=e,[r,o]=[Math.min(r,t),Math.min(o,n)],[a,l]=[Math.max(a,t+s),Math.max(l,n+d)]};try{t.call(e,s)}finally{e._blitContent=n}i&&n.call(e,i,r,o,a-r,l-o,r,o)}}(r),r.dataModel=this.model,r.keyHandler=new e.BasicKeyHandler,r.mouseHandler=new class extends e.BasicMouseHandler{onMouseDown(e,n){super.onMouseDown(r,n);let{region:i,column:o}=r.hitTest(n.clientX,n.clientY);n.button||this.pressData?.type.endsWith("resize")||("column-header"===i&&t.sortBy(o),"corner-header"===i&&t.sortBy(o-s().levels))}},r.selectionModel=new class extends e.BasicSelectionModel{select({r1:e,r2:t,c1:n,c2:s}){e===t&&n===s&&super.select({r1:e,r2:t,c1:n,c2:s,cursorRow:e,cursorColumn:n,clear:"all"})}}({dataModel:this.model}),r.selectionModel.changed.connect(n),r.node.addEventListener("keydown",({key:e})=>{"s"===e&&this.cursor&&t.sortBy(this.cursor.column)})}get cursor(){let{cursorRow:e=-1,cursorColumn:t=-1}=this.widget.selectionModel??{};return e<0?null:{row:e,column:t}}get inView(){let e=this.widget,t=(e,t,n,s)=>{let[i,r]=[e(t),e(t+n)];return[Math.max(i,0),r<0?s-1:r]},{rows:n,columns:s}=this.size;return{rows:t(t=>e.rowAt("body",t),e.scrollY,e.pageHeight,n),columns:t(t=>e.columnAt("body",t),e.scrollX,e.pageWidth,s)}}draw(){let e=JSON.stringify([this.pages.latest,this.pages.isSorted&&this.pages.sort]);if(e===this.drawn)return;this.drawn=e;let{rows:t=0,columns:n=0,index:s=[]}=this.pages.latest??{},i={rows:Math.min(t,1e12),columns:Math.min(n,1e12),levels:s.length};for(let e of(JSON.stringify(i)!==JSON.stringify(this.size)&&(this.size=i,this.fitted.clear(),this.model.tell({type:"model-reset"})),this.fit(),["body","row-header","column-header","corner-header"])){let t=this.model.rowCount(/^(body|row)/.test(e)?"body":"column-header"),n=this.model.columnCount(/^(body|col)/.test(e)?"body":"row-header");this.model.tell({type:"cells-changed",region:e,row:0,column:0,rowSpan:t,columnSpan:n})}}takeTheme(){let e=getComputedStyle(document.body),t=t=>e.getPropertyValue(`--jp-${t}`).trim(),n="rgba(128, 128, 128, 0.25)";this.widget.style={voidColor:t("layout-color0"),backgroundColor:t("layout-color0"),headerBackgroundColor:t("layout-color2"),gridLineColor:n,headerGridLineColor:n,cursorBorderColor:t("brand-color1")};let s=new this.lumino.TextRenderer({font:({region:e,row:n})=>`${/^co/.test(e)&&!n?"bold ":""}12px ${t("code-font-family")}`,textColor:e=>t((({region:e,row:t})=>/^co/.test(e)&&1===t)(e)?"ui-font-color2":"ui-font-color1"),horizontalAlignment:({region:e,column:t})=>this.pages.heading(this.place(e,t))?.isNumber?"right":"left",elideDirection:"right"});this.widget.cellRenderers=new this.lumino.RendererMap({},s)}place(e,t){return"row-header"===e||"corner-header"===e?t-this.size.levels:t}text(e,t,n){let{pages:s}=this,i=this.place(e,n);if("body"===e||"row-header"===e)return s.cell(t,i)??this.lacks();let r=s.heading(i);if(!r)return this.lacks();let o=s.isSorted&&s.sort?.column===i?s.sort?.descending?"▼ ":"▲ ":"";return t?r.dtype:o+r.name}lacks(){return this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.pages.read()})),""}fit(){let{levels:e}=this.size;for(let[t,{name:n,dtype:s,cells:i}]of this.pages.latestColumns){let r=Math.min(Math.max(Math.ceil(Math.max(n.length+2,s.length,...i.map(e=>e.length))*tA)+20,tD),tL),[o,a]=t<0?["row-header",t+e]:["body",t],l=this.fitted.get(t);l&&(l>=r||l!==this.widget.columnSize(o,a))||(this.widget.resizeColumn(o,a,r),this.fitted.set(t,r))}}},[tN,tO]=[500,300];function tW({index:e,body:t,column:n}){return[...e,...t].map((t,s)=>[s-e.length+(s<e.length?0:n),t])}var tq=class{constructor(e,t,n,s){this.link=e,this.name=t,this.inView=n,this.onChange=s,this.sort=null,this.note="",this.isGone=!1,this.pages=[],this.stale="values",this.turn=0,this.isReading=!1,this.hasFailed=!1,this.remark="",this.retry=0}get latest(){return this.pages[0]}get latestColumns(){return this.pages[0]?tW(this.pages[0]):[]}get isSorted(){return null!==this.sort&&"order"!==this.stale}heading(e){if(e<0)return this.latest?.index.at(e);let t=this.pages.find(t=>t.body[e-t.column]);return t?.body[e-t.column]}cell(e,t){for(let n of this.pages){let s=t<0?n.index.at(t):n.body[t-n.column],i=s?.cells[e-n.row];if(void 0!==i)return i}}sortBy(e){let t=this.sort?.column===e;this.sort=t&&this.sort?.descending?null:{column:e,descending:t},this.note=this.remark="",this.doubt("order"),this.onChange()}doubt(e="values"){"order"!==this.stale&&(this.stale=e),this.hasFailed=!1,this.turn+=1,this.read()}forget(){[this.pages,this.stale,this.isGone]=[[],"values",!1],this.note=this.remark="",this.turn+=1}async close(){window.clearTimeout(this.retry),this.sort&&await this.request(0,0,null).catch(()=>void 0)}async read(){let e=this.isReading||this.hasFailed?null:this.lacking();if(!e)return;let t=this.turn;window.clearTimeout(this.retry),this.isReading=!0;let n=window.setTimeout(()=>{this.note=this.sort?"Sorting…":"Reading…",this.onChange()},tO),s=await this.request(e.row,e.column,this.sort).catch(P);window.clearTimeout(n),this.isReading=!1,t===this.turn&&this.take(s,e),this.onChange(),this.read()}request(e,t,n){let s={name:this.name,row:e,column:t,sort:n?.column,descending:n?.descending};return this.link.request("page",s,{sandbox:this.link.state?.sandbox?.key})}lacking(){let e=this.inView();if(!e)return null;let t=(e,t)=>({row:Math.max(e-25,0),column:Math.max(t-3,0)});if(this.stale)return t(e.rows[0],e.columns[0]);let[n,s]=e.columns;for(let i=Math.min(n,s);i<=s;i++){if(!this.heading(i))return t(e.rows[0],i);for(let n=e.rows[0];n<=e.rows[1];n++)if(void 0===this.cell(n,i))return t(n,i)}return null}take(e,t){"string"==typeof e?[this.note,this.hasFailed]=[e,!0]:"busy"in e?(this.note=`Python is busy.${this.latest?" These values are the last known.":""}`,this.hasFailed=!0,this.retry=window.setTimeout(()=>this.doubt(),tN)):"gone"in e?(this.forget(),[this.isGone,this.hasFailed]=[!0,!0]):"unsorted"in e?([this.sort,this.stale]=[null,"order"],this.remark=`It can't be sorted by that column. ${e.unsorted}`):this.add({...e,...t})}add(e){let{latest:t,stale:n}=this,s=t&&(t.rows!==e.rows||t.columns!==e.columns);(s||"values"===n&&this.differs(e))&&(this.remark=`It changed, and was read again at ${eL(Date.now()/1e3)}.`),this.note=this.remark,this.pages=[e,...n||s?[]:this.pages].slice(0,40),[this.stale,this.isGone]=["",!1];let i=this.lacking();this.hasFailed=!n&&!s&&i?.row===e.row&&i.column===e.column}differs(e){return tW(e).some(([t,{name:n,dtype:s,cells:i}])=>{let r=this.heading(t);return!!r&&(r.name!==n||r.dtype!==s)||i.some((n,s)=>(this.cell(e.row+s,t)??n)!==n)})}},tH="nb-sandbox:table",tU={connecting:"Connecting to the kernel…",connected:"Connecting to the kernel…",absent:"The kernel has no sandbox yet. Run the cell that makes this variable.",gone:"The kernel has restarted or can't be reached, so this variable is gone.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."},tz=0;function tB(...e){let t=new T.Widget;return t.addClass("nbs-table-line"),t.node.append(...e),t}var tF=class extends T.BoxPanel{constructor(e,t,n,s){super({spacing:0}),this.notebook=t,this.target=n,this.about=document.createElement("span"),this.status=document.createElement("span"),this.value=document.createElement("span"),this.theme=new MutationObserver(()=>this.grid.takeTheme()),this.stamp="",this.hasRestarted=!1,this.id=`nb-sandbox-table-${++tz}`,this.addClass("nbs-table"),Object.assign(this.title,{label:n.name,icon:M.spreadsheetIcon,closable:!0}),[this.link,this.disconnect]=tm(t.sessionContext);let i=()=>this.stamp&&this.isVisible?this.grid.inView:null;this.pages=new tq(this.link,n.name,i,()=>this.draw()),this.grid=new tI(e,this.pages,()=>this.drawLines()),this.status.setAttribute("role","status"),this.value.setAttribute("aria-live","polite"),this.addWidget(tB(this.about,this.status)),this.addWidget(this.grid.widget),this.addWidget(tB(this.value)),T.BoxPanel.setStretch(this.grid.widget,1),this.link.subscribe(()=>this.follow()),t.disposed.connect(this.dispose,this),this.theme.observe(document.body,{attributeFilter:["data-jp-theme-name"]}),this.grid.takeTheme(),s&&this.pages.add({...s,row:0,column:0}),this.draw()}dispose(){this.isDisposed||(this.theme.disconnect(),super.dispose(),this.pages.close().then(this.disconnect))}onCloseRequest(){this.dispose()}onActivateRequest(){this.grid.widget.activate()}onAfterAttach(){this.watch()}onAfterShow(){this.watch()}onAfterHide(){this.watch()}watch(){this.stamp="",this.link.watch(this.isVisible,this.target.sandbox)}follow(){if(this.isDisposed)return;let{kernel:e="",sandbox:t}=this.link.state??{};t&&e!==this.target.kernel&&(this.target={...this.target,kernel:e,sandbox:t.key},this.hasRestarted=!0);let n=t?.key===this.target.sandbox?t:null,s=n?`${e} ${n.version} ${n.calls.length>0}`:"";n&&s===this.stamp||(this.stamp=s,n?this.pages.doubt():(t||"gone"===this.link.presence)&&this.pages.forget(),this.draw())}draw(){this.isDisposed||(this.grid.draw(),this.drawLines())}drawLines(){let{pages:e,grid:t,target:n}=this,{latest:s}=e;this.hasRestarted&&(this.hasRestarted=!s);let i=this.link.state?.sandbox?.choices.find(({key:e})=>e===n.sandbox);this.title.caption=`${n.name}, in the sandbox of ${i?.name??this.notebook.title.label}`,this.about.textContent=n.name+(s?`: ${eN(s.rows,s.columns)}`:""),this.status.textContent=this.status.title=this.note();let r=t.cursor&&e.cell(t.cursor.row,t.cursor.column);this.value.textContent=this.value.title=r??(s?"Click a heading to sort by it, or a cell to read it here.":"")}note(){let{state:e,presence:t}=this.link;return e?.sandbox?e.sandbox.key!==this.target.sandbox?"Its sandbox no longer exists.":this.pages.isGone?this.hasRestarted?"The kernel has restarted, so this variable is gone. Run its cell again.":"This variable is gone, or is no longer a table.":this.pages.note:this.pages.latest?"":e?.problem??tU[t]}},tK=/^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/,tJ=new WeakMap;function tV(e){return e.length>0&&e.every(e=>N(e.sharedModel.getSource()))}function tG({link:e,box:t},n,s={},{followsHost:i,revision:r}={}){let[o,a]=e_({for:"",asked:"",value:null,error:"",took:0}),[l,d]=e_(!1),[c,h]=e_(0),u=()=>h(e=>e+1),p=ek(!1),b=!t.calls.length,f=JSON.stringify([s,r,c]),m=JSON.stringify([t.version,b,f]);return ex(()=>{if(p.current||o.for===m||l&&o.asked===f)return;p.current=!0;let i=performance.now(),r=(e,n)=>{p.current=!1,a({for:m,asked:f,value:e,error:n,took:performance.now()-i}),d(t.attached&&t.live)};e.request(n,s,{sandbox:t.key}).then(e=>r(e,""),e=>r(null,P(e)))}),ex(()=>{if(!l)return;let e=window.setTimeout(()=>d(!1),Math.min(30*o.took,1e4));return()=>window.clearTimeout(e)},[o]),ex(()=>{if(!i||!b)return;let t=window.setInterval(()=>e.isWatched&&!document.hidden&&!p.current&&u(),Math.max(2e3,10*o.took));return()=>window.clearInterval(t)},[o,b]),ex(()=>{if(!b||!o.value?.busy)return;let e=window.setTimeout(u,1e3);return()=>window.clearTimeout(e)},[o,b]),{value:o.value,error:o.error,refresh:u}}function tY(e){let{asking:t,box:n,link:s,act:i}=e.actions,r=n.blocked.filter(e=>!s.ignored.has(e));return eF("div",{class:"nbs-attention",role:"region","aria-label":"Needs you",children:[t&&eF(tX,{asking:t},t.text),s.state?.cells.map(({id:e,question:t})=>{let n=n=>i("","answer",{cell:e,key:t?.key,agrees:n});return t&&eF("div",{children:[eF(tQ,{text:`A cell asks: ${t.text}`}),eF("div",{class:"nbs-row",children:[eF(eG,{onClick:()=>n(!1),children:"Refuse"}),eF(eG,{kind:"danger",onClick:()=>n(!0),children:"Allow"})]})]},t.key)}),n.waiting>0&&eF("div",{class:"nbs-row",children:[eF("span",{children:eI(n.waiting,"waiting change")}),eF(eG,{instant:!0,onClick:()=>e.setTab("Changes"),children:"Review"})]}),r.slice(0,2).map(e=>eF("div",{class:"nbs-row",children:[eF("span",{children:["Blocked ",eF("span",{class:"nbs-code",children:e})]}),eF(eG,{"aria-label":`Allow ${e}`,onClick:()=>i("","allow_blocked",{host:e}),children:"Allow…"}),eF(eG,{instant:!0,"aria-label":`Ignore ${e}`,title:"Ignore it",onClick:()=>s.ignore(e),children:"\xd7"})]},e)),r.length>2&&eF("div",{children:eF(eG,{instant:!0,class:"nbs-link",onClick:()=>e.setTab("Activity"),children:eI(r.length-2,"more blocked host")})})]})}function tQ({text:e}){return eF("div",{class:"nbs-asked",children:e.split("\n").map(e=>eF("div",{class:e.startsWith(" ")?"nbs-named":"",children:e.trimStart()}))})}function tX({asking:e}){let t=ek(null);return ey(()=>{let e=document.activeElement;return t.current?.querySelector("button:last-child")?.focus(),()=>e?.focus()},[]),eF("div",{role:"alertdialog","aria-label":e.text,ref:t,onKeyDown:t=>"Escape"===t.key&&e.answer(!1),children:[eF(tQ,{text:e.text}),eF("div",{class:"nbs-row",children:[eF(eG,{kind:"danger",onClick:()=>e.answer(!0),children:["Yes, ",e.verb.toLowerCase()]}),eF(eG,{instant:!0,onClick:()=>e.answer(!1),children:"Cancel"})]})]})}function tZ({actions:e,setTab:t}){let{earlier:n,resumable:s}=e.box;return n?eF("div",{class:"nbs-row nbs-earlier",children:[eF("span",{children:["Kept from before:"," ",eF(eG,{instant:!0,class:"nbs-link",onClick:()=>t("Files"),children:"files"}),n.checkpoints>0&&eF(V,{children:[", ",eF(eG,{instant:!0,class:"nbs-link",onClick:()=>t("Variables"),children:eI(n.checkpoints,"checkpoint")})]})]}),s&&eF(t0,{actions:e})]}):null}function t0({actions:e}){return eF(eG,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>e.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function t1({actions:e}){let{dormant:t,state:n}=e.box,[s,i]=e_(!1);return(ex(()=>{t&&e.act("","open_files").then(e=>i(!e))},[]),e.box.attached)?eF(eJ,{children:"It is not running. Its program's next call starts it."}):eF(eJ,{children:(t||"starting"===n)&&!s?"Opening its files…":eK})}function t2({actions:{box:e,link:t}}){let n=e.live?`${eI(e.processes,"process","processes")}, in ${e.cwd}`:"";return eF(t3,{link:t,atRest:e.building||n||(e.left?"":e.reason)})}function t3({link:e,atRest:t}){let n=e.reports.filter(e=>e.text),s=e.heldUp.length>0;return eF("div",{class:"nbs-footer",role:"status",children:[n.map(({text:e,tone:t,progress:n})=>eF(V,{children:[eF("div",{class:`nbs-message nbs-${t}`,children:[e,n&&` ${eA(n.done)} of ${eA(n.total)}`]}),n&&eF("progress",{value:n.done,max:n.total||1})]})),s&&eF("div",{class:"nbs-message nbs-warning",children:"The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (■)."}),!s&&!n.length&&eF("div",{class:"nbs-message nbs-dim",children:t})]})}var t8=["download","end_upload","run","save","load","start","open_files","resume","choose","withdraw","take_offer"];function t6({actions:e}){let{box:t,link:n,act:s}=e,[i]=t.calls,r=n.running(t8),o=n.reports.find(e=>e.stop)?.stop,a=!!(i||r.length||o||t.building),l=()=>n.watch(!0),d=e=>t.choices.filter(t=>t.attached===e).map(({key:e,name:t})=>eF("option",{value:e,children:t},e));return eF("div",{class:"nbs-header",children:[eF("div",{class:"nbs-row",children:[eF("select",{class:"nbs-picker","aria-label":"Sandbox",value:t.key,onChange:e=>n.watch(!0,e.currentTarget.value),onPointerEnter:l,onFocus:l,children:[d(!1),d(!0).length>0&&eF("optgroup",{label:"Other programs",children:d(!0)})]}),eF("span",{class:`nbs-state nbs-${t.state}`,children:t.state}),eF("span",{class:`nbs-line nbs-dim ${i?"nbs-code":""}`,children:[i?i.code:t.live&&`on ${t.engine}`,t.calls.length>1&&` and ${t.calls.length-1} more`]})]}),eF("div",{class:"nbs-row nbs-controls",children:[eF(eG,{instant:!0,kind:a?"danger":void 0,disabled:!a,title:"Stop the running code",onClick:()=>!o||i||r.length?s("","stop",{calls:t.calls.map(e=>e.number),tasks:r,build:!!t.building}):o(),children:"Stop"}),t.attached?eF("span",{class:"nbs-dim nbs-whose",children:t.left?t.reason||"No program runs it now.":"Another program runs it."}):eF(t4,{actions:e})]}),!t.left&&eF(t5,{actions:e})]})}function t4({actions:{box:e,act:t}}){return eF(V,{children:[eF(eG,{disabled:!e.undoDepth||e.calls.length>0,title:`Put variables, env and cwd back to before the last cell (${e.undo||"off"})`,means:e.undoTop,onClick:()=>t("Undoing","undo",{shown:e.undoTop}),children:"Undo"}),e.live?eF(eG,{title:"End every process",onClick:()=>t("Restarting","restart"),children:"Restart"},"restart"):eF(eG,{title:"Start the sandbox",onClick:()=>t("Starting","start"),children:"Start"},"start"),eF(eG,{title:"Start afresh, with no files",onClick:()=>t("Resetting","reset"),children:"Reset"})]})}function t5({actions:{box:e}}){let{limits:t,live:n}=e,[s]=e.calls,i=s?.limit??t.timeout,r=eI(t.cpus,"core")+(e.cpusEnforced?"":", not enforced");return eF("div",{class:"nbs-meters",children:[eF(t9,{name:"Memory",value:n?eA(e.memory):"",limit:t.memory?eA(t.memory):"",share:t.memory&&e.memory/t.memory}),eF(t9,{name:"CPU",value:n?e.cores.toFixed(1):"",limit:t.cpus?r:"",share:t.cpus&&e.cores/t.cpus}),eF(t9,{name:"Time",value:s?`${s.elapsed.toFixed(1)} s`:"",limit:i?eD(i):"",share:s&&i?s.elapsed/i:0})]})}function t9(e){let{name:t,value:n,limit:s}=e,i=Math.round(100*Math.min(e.share,1));return eF("div",{class:"nbs-meter",role:"meter","aria-label":t,"aria-valuenow":i,children:[eF("div",{children:[eF("span",{class:"nbs-dim",children:t}),eF("span",{children:[eF("b",{children:n})," ",eF("span",{class:"nbs-dim",children:s?`${n?"of":"limit"} ${s}`:"no limit"})]})]}),eF("div",{class:"nbs-track",children:eF("div",{class:i>=85?"nbs-high":"",style:{width:`${i}%`}})})]})}var t7=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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

/* What needs the person */
.nbs-attention {
  flex: 0 1 auto;
  overflow: auto;
}
.nbs-attention > div {
  padding: 5px 10px 5px 7px;
  border-bottom: 1px solid var(--nbs-line);
  border-left: 3px solid var(--nbs-warn);
  background: rgba(255, 152, 0, 0.1);
}
.nbs-attention > .nbs-row > span {
  flex: 1;
  min-width: 0;
  overflow-wrap: anywhere;
}
.nbs-asked {
  max-height: 40vh;
  margin-bottom: 6px;
  overflow: auto;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}
.nbs-asked > .nbs-named {
  padding-left: 8px;
  border-left: 3px solid var(--nbs-line);
}

/* Tabs */
.nbs-tabs {
  display: flex;
  padding: 0 2px;
  border-bottom: 1px solid var(--nbs-line);
}
.nbs-tabs > button {
  flex: 0 1 auto;
  min-width: 0;
  overflow: hidden;
  padding: 5px 10px 3px;
  text-overflow: ellipsis;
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
  height: 320px;
  overflow: auto;
}
.nbs-in-sidebar .nbs-tab {
  flex: 1;
  height: auto;
  min-height: 90px;
}
.nbs-section > summary {
  padding: 4px 10px;
  background: var(--nbs-wash);
  font-weight: 600;
  cursor: pointer;
}
.nbs-section > div {
  max-height: max(36vh, 260px);
  overflow: auto;
}
.nbs-in-sidebar .nbs-section > div:has(.nbs-variables, .nbs-opened) {
  max-height: max(52vh, 260px);
}
.nbs-in-output .nbs-section > div {
  max-height: 250px;
}
.nbs-section .nbs-empty {
  padding: 6px 10px;
  text-align: left;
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
  white-space: pre;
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
.nbs-call {
  display: block;
  width: 100%;
  padding: 0;
  overflow: hidden;
  border: 0;
  background: none;
  text-align: left;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.nbs-panel td.nbs-below:first-child {
  max-width: 0;
  padding: 0 10px 6px;
}
.nbs-opened {
  border-left: 2px solid var(--nbs-line);
}
.nbs-opened > pre {
  max-height: 130px;
  overflow: auto;
}
.nbs-in-output .nbs-opened > * {
  max-height: 88px;
}
.nbs-whose {
  flex: 3;
}
.nbs-panel .nbs-end {
  text-align: right;
}
.nbs-variables > li {
  display: grid;
  grid-template-columns: minmax(0, 1fr) minmax(0, auto);
  gap: 0 10px;
  padding: 3px 10px;
  border-bottom: 1px solid var(--nbs-wash);
}
.nbs-variables > li > :last-child {
  grid-column: 1 / -1;
}
.nbs-variables .nbs-link {
  justify-self: start;
  max-width: 100%;
  color: var(--nbs-brand);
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
:where(.nbs-list) > li {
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

/* Run, jobs, and the footer */
.nbs-run > .nbs-short {
  max-height: 72px;
}
.nbs-run {
  display: flex;
  flex-direction: column;
  gap: 6px;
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
  flex-direction: column-reverse;
  max-height: max(36vh - 130px, 120px);
  overflow: auto;
  background: var(--nbs-wash);
}
.nbs-screen > div {
  flex: 1 0 auto;
}
.nbs-image,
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
  .nbs-tabs > button {
    flex-grow: 1;
    padding-inline: 1px;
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
`,ne={on:["✓","in force"],off:["!","not in force"],note:["i","note"]};function nt({actions:e}){let{locked:t,problem:n,limits:s}=e.box.settings;return eF(V,{children:[(t||n)&&eF("div",{class:"nbs-note-line",children:t||n}),eF("div",{class:"nbs-settings",children:[s.map(({name:n,title:s,value:i})=>t?eF(V,{children:[eF("span",{children:s}),eF("span",{class:"nbs-aside",children:i})]}):eF(ni,{actions:e,name:n,title:s,value:i,verb:"Set"},n)),!t&&eF(ns,{actions:e})]}),eF(na,{actions:e}),eF(nl,{actions:e})]})}function nn(e,t,n,s){let{calls:i,settings:r}=e.box,o="network"===n||r.limits.some(e=>e.name===n),a=i.length&&!o?"Changing it once the cell has ended":"Changing it";return e.act(a,t,{name:n,value:s})}function ns({actions:e}){return eF(V,{children:[eF(ni,{actions:e,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),eF(nr,{actions:e}),eF(no,{actions:e}),eF(ni,{actions:e,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function ni(e){let{actions:t,name:n,title:s,verb:i}=e,[r,o]=e_(null),a=r??e.value??"";return eF(V,{children:[eF("span",{children:s}),eF(eY,{name:s,hint:e.hint??e.value,value:a,onInput:o}),eF(eG,{"aria-label":`${i}: ${s}`,disabled:!a.trim(),onClick:async()=>{await nn(t,"choose",n,a)&&o(null)},children:i})]})}function nr({actions:e}){let{settings:t,project:n,hasProject:s}=e.box,[i,r]=e_(""),o=e=>t.folders.find(t=>t.value===e),a=o(i)??o(t.project)??t.folders[0],l=a?.value;return eF(V,{children:[eF("span",{children:"Folder"}),!l&&eF("span",{class:"nbs-aside",children:"None can be given here."}),l&&eF(V,{children:[eF("select",{"aria-label":"Folder",value:l,onChange:e=>r(e.currentTarget.value),children:t.folders.map(e=>eF("option",{value:e.value,children:e.label}))}),eF(eG,{"aria-label":"Use: Folder",means:l,title:"Give the sandbox a private copy of this folder",onClick:()=>nn(e,"choose","project",l),children:"Use"})]}),eF("span",{class:"nbs-caption nbs-dim",children:[i&&l!==t.project&&eF("div",{children:["To use: ",a?.label]}),"In use: ",s?n:"none"]})]})}function no({actions:e}){let{box:t,link:n,act:s}=e,i=n.state?.cells.find(e=>""===e.id);return eF(V,{children:[eF("span",{children:"Packages"}),eF("span",{children:"The repository's"}),eF(eG,{"aria-label":"Use: Packages",title:"Install the Python and the packages that the notebook's repository asks for",onClick:()=>s("Installing","choose",{name:"requirements",value:""}),children:"Use"}),eF("span",{class:"nbs-caption nbs-dim",children:[t.building||t.live&&`In use: ${t.environment||"the default Python"}`,i?.offers.map(({key:e,label:t})=>eF(eG,{onClick:()=>s("Installing","take_offer",{cell:"",key:e}),children:t},e))]})]})}function na({actions:e}){let{chosen:t}=e.box.settings;return t.length?eF(V,{children:[eF("h3",{children:"Remembered for this notebook"}),eF("ul",{class:"nbs-list",children:t.map(({name:n,value:s,label:i,note:r})=>eF("li",{class:"nbs-tall",children:[eF("div",{class:"nbs-place",children:[i,eF("div",{class:"nbs-warning",children:r})]}),eF(eG,{"aria-label":`Withdraw ${i}`,means:JSON.stringify(t),onClick:()=>nn(e,"withdraw",n,s),children:"Withdraw"})]},`${n} ${s}`))})]}):null}function nl({actions:{box:e}}){return eF(V,{children:[eF("h3",{children:"Protections"}),e.live?eF("div",{class:"nbs-grid",children:e.protections.map(({kind:e,title:t,detail:n})=>eF("div",{class:"nbs-item",children:[eF("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":ne[e][1],children:ne[e][0]}),eF("span",{children:t}),eF("span",{class:"nbs-dim",children:n})]}))}):eF("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function nd({actions:e}){let{box:t}=e;if(t.project&&t.left)return eF(nh,{actions:e,mark:null});if(t.project)return t.live?eF(nc,{actions:e}):eF(t1,{actions:e});let[n]=t.settings.folders;return eF(eJ,{children:[eF("p",{children:"The sandbox has no project, so it has no changes to your files."}),n&&!t.settings.locked&&eF(eG,{title:"Give the sandbox a private copy of the notebook's folder",means:n.value,onClick:()=>nn(e,"choose","project",n.value),children:"Use this folder"})]})}function nc({actions:e}){let{value:t,error:n}=tG(e,"changes_mark",{},{followsHost:!0});return t||n?eF(nh,{actions:e,mark:t}):null}function nh({actions:e,mark:t}){let[n,s]=e_(""),{value:i,error:r,refresh:o}=tG(e,"changes",{chosen:n},{revision:t});if(ex(()=>{n&&i&&!i.changes.some(({key:e})=>e===n)&&s("")},[i]),!i&&!r)return e.box.left?eF(eJ,{children:"Opening its files…"}):null;if(!i?.total)return eF(V,{children:[eF(eJ,{children:[eF("p",{children:r||`The sandbox has no changes for ${i?.folder}`}),eF(eG,{instant:!0,onClick:o,children:"Refresh"})]}),i&&eF(nu,{review:i})]});let{chosen:a,digest:l}=i,d=a?"this file":"all",c={means:`${a} ${l}`,disabled:n!==a};return eF(V,{children:[eF("div",{class:"nbs-row nbs-bar",children:[eF("span",{class:"nbs-target",children:[eI(i.total,"change")," for ",eF("span",{class:"nbs-code",children:i.folder}),i.conflicts>0&&eF("div",{class:"nbs-bad",children:[eI(i.conflicts,"conflict")," with your own edits"]})]}),eF(eG,{...c,kind:"primary",onClick:()=>e.act("Applying","apply",{chosen:a,digest:l}).then(o),children:["Apply ",d]}),eF(eG,{...c,onClick:()=>e.act("Discarding","discard",{chosen:a,digest:l}).then(o),children:["Discard ",d]})]}),eF("ul",{class:"nbs-list nbs-short",children:i.changes.map(({key:e,path:t,kind:n,conflict:i,note:r})=>eF("li",{children:[eF(eG,{instant:!0,class:"nbs-entry","aria-pressed":e===a,onClick:()=>s(e===a?"":e),children:[eF(eQ,{text:t}),eF("span",{class:i?"nbs-bad":`nbs-kind-${n}`,children:i?"conflict":n})]}),r&&eF("div",{class:"nbs-remark nbs-dim",children:r})]},e))}),i.total>i.changes.length&&eF("div",{class:"nbs-note-line",children:["The first ",i.changes.length," are listed."]}),eF(nu,{review:i}),eF("pre",{class:"nbs-diff",children:i.lines.map(([e,t])=>eF("div",{class:`nbs-diff-${e}`,children:t}))})]})}function nu({review:{behind:e,totalBehind:t}}){return t?eF("details",{class:"nbs-note-line",open:t<=3,children:[eF("summary",{children:[eI(t,"path stays","paths stay")," in the sandbox"]}),e.map(([e,t])=>eF("div",{children:[eF("span",{class:"nbs-code",children:e}),": ",t]})),t>e.length&&eF("div",{children:["and ",eI(t-e.length,"other")]})]}):null}function np({actions:e}){let{live:t,left:n}=e.box;return t||n?eF(nb,{actions:e}):eF(t1,{actions:e})}function nb({actions:e}){let{attached:t,left:n}=e.box,[s,i]=e_(""),[r,o]=e_(null),{value:a,error:l,refresh:d}=tG(e,"folder",{path:s},{followsHost:!n}),c=ek(null);if(r)return eF(nf,{actions:e,...r,close:()=>o(null)});if(!a)return eF(eJ,{children:[n&&!l&&"Opening its files…",l&&eF(V,{children:[l," ",eF(eG,{instant:!0,onClick:()=>i(""),children:"Back"})]})]});let{parent:h,entries:u}=a;return eF(V,{children:[eF("div",{class:"nbs-row nbs-bar",children:[eF("span",{class:"nbs-place",children:eF(eQ,{text:a.shown})}),eF(eG,{instant:!0,onClick:d,children:"Refresh"}),!t&&eF(eG,{instant:!0,onClick:()=>c.current?.click(),children:"Upload"}),eF("input",{type:"file",multiple:!0,hidden:!0,ref:c,onChange:t=>{var n;let s;return s=[...(n=t.currentTarget).files??[]],n.value="",e.attempt("Uploading",t=>(async function(e,t,n,s){let i=[],r=[],o=!1;for(let[a,l]of(s({stop:()=>o=!0}),n.entries()))try{i.push((await async function({request:e},t,n,s,i){let r=await e("begin_upload",{folder:t,name:n.name,size:n.size});try{for(let t=0;t<n.size&&!i();t+=1048576)s({text:`Uploading ${n.name}:`,progress:{done:t,total:n.size}}),await e("add_to_upload",{key:r,data:await function(e){return new Promise((t,n)=>{let s=new FileReader;s.onload=()=>t(String(s.result).replace(/^[^,]*,/,"")),s.onerror=()=>n(s.error),s.readAsDataURL(e)})}(n.slice(t,t+1048576))});if(i())throw new R("Stopped.")}catch(t){throw e("end_upload",{key:r,keep:!1}).catch(()=>void 0),t}return e("end_upload",{key:r,keep:!0},e=>s({text:`Writing ${n.name}:`,progress:e}))}(e,t,l,s,()=>o)).text)}catch(s){let e=s instanceof E?"You kept the one that is there.":P(s),t=s instanceof R?n.slice(a):[l];if(r.push(`Not uploaded: ${t.map(e=>e.name).join(", ")}. ${e}`),s instanceof R)break}return{text:[...i.length>1?[`Uploaded ${eI(i.length,"file")}.`]:i,...r].join("\n"),warning:r.length>0}})(e,a.path,s,t))}})]}),a.total>u.length&&eF("div",{class:"nbs-note-line",children:["The first ",u.length.toLocaleString("en")," of ",a.total.toLocaleString("en"),"."]}),eF("ul",{class:"nbs-list",children:[null!==h&&eF("li",{children:eF(eG,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>i(h),children:eF(eQ,{text:"../"})})}),u.map(n=>eF("li",{children:[n.folder?eF(eG,{instant:!0,class:"nbs-entry",onClick:()=>i(n.path),children:eF(eQ,{text:`${n.name}/`})}):eF(eG,{instant:!0,class:"nbs-entry",onClick:()=>o(n),children:[eF(eQ,{text:n.name}),eF("span",{class:"nbs-dim",children:eA(n.size)})]}),!t&&eF(eG,{class:"nbs-icon","aria-label":`Download ${n.name}`,title:"Copy it to the notebook's folder",onClick:()=>e.act(`Downloading ${n.name}`,"download",{path:n.path}),children:eF("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:eF("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},n.path))]}),!a.total&&eF(eJ,{children:"This folder is empty."})]})}function nf(e){let{actions:t,path:n,name:s,close:i}=e,{value:r,error:o}=tG(t,"file",{path:n}),a=o||r?.note;return eF(V,{children:[eF("div",{class:"nbs-row nbs-bar",children:[eF(eG,{instant:!0,onClick:i,children:"Back"}),eF("span",{class:"nbs-place",children:eF(eQ,{text:s})})]}),a&&eF("div",{class:"nbs-note-line",children:a}),r?.image?eF("img",{class:"nbs-image",alt:s,src:r.image}):eF("pre",{children:r?.text})]})}var nm={ok:"on",undone:"dim",running:"dim"};function ng({actions:e}){let{history:t,attached:n}=e.box,[s,i]=e_(0),r=t.findIndex(({number:e})=>e===s),o=r<0&&n?0:r,a=t[o];return eF(eZ,{columns:{Time:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:t.map(e=>[eL(e.ended),e.kind,eF(eG,{instant:!0,class:"nbs-call","aria-pressed":e===a,title:e.lines.join("\n"),onClick:()=>i(e.number===s?0:e.number),children:e.lines.join(" ↵ ")}),eF(eX,{tone:nm[e.result]??"bad",children:e.result}),"cut off"!==e.result&&eD(e.elapsed)]),below:a&&[o,eF(nw,{actions:e,...a},a.number)],empty:"Nothing has run yet."})}function nw(e){let{actions:t,number:n,elapsed:s}=e,{value:i,error:r}=tG(t,"call",{number:n},{revision:s});return eF("div",{class:"nbs-opened",children:[eF("pre",{"aria-label":"Its code",children:r||i?.code}),i?.output&&eF("div",{class:"nbs-screen",children:eF("div",{children:eF("pre",{"aria-label":"Its output",children:i.output})})})]})}function n_({actions:e}){let[t,n]=e_(0),{jobs:s}=e.box,i=s.find(e=>e.number===t)??s[0],r=!e.box.attached&&" A cell with %%sandbox bash --bg starts one.";return i?eF("div",{class:"nbs-run",children:[eF("ul",{class:"nbs-list nbs-short",children:s.map(e=>eF("li",{children:eF(eG,{instant:!0,class:"nbs-entry","aria-pressed":e===i,onClick:()=>n(e.number),children:[eF("span",{class:"nbs-line nbs-code",children:[e.number,": ",e.command]}),eF("span",{class:e.running?"nbs-on":"nbs-dim",children:e.state})]})},e.number))}),eF(nv,{actions:e,job:i},i.number)]}):eF(eJ,{children:["No jobs.",r]})}function nv({actions:e,job:t}){let{number:n}=t,[s,i]=e_(""),{value:r,error:o}=tG(e,"job_output",{number:n},{revision:t.size});return eF(V,{children:[eF("div",{class:"nbs-screen",children:eF("div",{children:eF("pre",{children:o||r})})}),t.running&&eF("div",{class:"nbs-row",children:[!e.box.attached&&eF(V,{children:[eF(eY,{name:"A line for its input",value:s,onInput:i}),eF(eG,{instant:!0,onClick:async()=>{i(""),await e.act("","send_to_job",{number:n,text:s})||i(s)},children:"Send"})]}),eF(eG,{kind:"danger",onClick:()=>e.act("Killing","kill_job",{number:n}),children:"Kill"})]})]})}function nx({actions:e}){let[t,n]=e_(""),[s,i]=e_("python"),[r,o]=e_(null),a=ek(null);return eF("div",{class:"nbs-run",ref:a,children:[eF("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:e=>n(e.currentTarget.value),onKeyDown:e=>{"Enter"===e.key&&(e.shiftKey||e.ctrlKey||e.metaKey)&&(e.preventDefault(),a.current?.querySelector("button")?.click())}}),eF("div",{class:"nbs-row",children:[eF("select",{"aria-label":"Language",onChange:e=>i(e.currentTarget.value),children:[eF("option",{value:"python",children:"Python"}),eF("option",{value:"bash",children:"bash"})]}),eF(eG,{kind:"primary",onClick:async()=>{t.trim()&&(o(null),await e.attempt("",async()=>(o(await e.request("run",{code:t,language:s},o)),null)))},children:"Run"})]}),eF("div",{class:"nbs-screen",hidden:!r?.pieces.length&&!r?.image,children:eF("div",{children:[eF("pre",{children:r?.pieces.map(([e,t])=>eF("span",{class:`nbs-${e}`,children:t}))}),r?.image&&eF("img",{alt:"Output",src:`data:image/png;base64,${r.image}`})]})})]})}function ny({actions:{box:e}}){return eF(eZ,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:e.traffic.map(e=>[eL(e.time),eF(V,{children:[eF("div",{class:"nbs-code",children:e.host}),eF("div",{class:"nbs-dim",children:e.reason})]}),eF(eX,{tone:e.allowed?"on":"bad",children:e.allowed?"allowed":"blocked"}),e.allowed&&`${eA(e.sent)} / ${eA(e.received)}`]),empty:e.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})}var nk=(e,t)=>Number("module"===e[1])-Number("module"===t[1]);function nC({actions:e,name:t,close:n}){let{value:s,error:i}=tG(e,"page",{name:t}),r=s&&"rows"in s?s:null,o=r?[...r.index,...r.body]:[],a=o[0]?.cells.map((e,t)=>o.map(({cells:e})=>e[t]))??[],l=s&&("busy"in s?"Python is busy.":`There is no table ${t} now.`);return eF(V,{children:[eF("div",{class:"nbs-row nbs-bar",children:[eF(eG,{instant:!0,onClick:n,children:"Back"}),r&&eF("span",{class:"nbs-place",children:[eF("b",{class:"nbs-code",children:t}),": the first ",eN(a.length,r.body.length),", of"," ",eN(r.rows,r.columns),". The sidebar of JupyterLab opens it whole."]})]}),eF(eZ,{columns:o.map(e=>[`${e.name}
${e.dtype}`,e.isNumber?"code end":"code"]),rows:a,empty:r?"It has no rows.":i||l||""})]})}var nS={Settings:{Settings:nt},Variables:{Python:function({actions:e}){let{box:t,link:n,openTable:s}=e,{value:i,error:r}=tG(e,"variables"),[o,a]=e_(""),l=ek(null);i&&"rows"in i&&(l.current=i),t.live||(l.current=null);let d=l.current;return t.live?o?eF(nC,{actions:e,name:o,close:()=>a("")}):r||!d?eF(eJ,{children:r||"They are listed when Python is idle."}):eF(V,{children:[i!==d&&eF("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),d.total>d.rows.length&&eF("div",{class:"nbs-note-line",children:["The first ",d.rows.length," of ",eI(d.total,"variable"),"."]}),eF("ul",{class:"nbs-list nbs-variables",children:[...d.rows].sort(nk).map(([e,i,r,o])=>eF("li",{children:[o?eF(eG,{instant:!0,class:"nbs-link nbs-line",title:"Open it as a table",onClick:()=>s?s({kernel:n.state?.kernel??"",sandbox:t.key,name:e},n):a(e),children:eF("b",{class:"nbs-code",children:e})}):eF("b",{class:"nbs-code nbs-line",title:e,children:e}),eF("span",{class:"nbs-dim nbs-line",children:i}),eF("span",{class:"nbs-code nbs-line",title:r,children:r})]}))}),!d.total&&eF(eJ,{children:"No variables yet."})]}):eF(eJ,{children:eK})},Checkpoints:function({actions:e}){let[t,n]=e_(""),{value:s,error:i}=tG(e,"checkpoints");return eF(V,{children:[eF("div",{class:"nbs-row nbs-bar",children:[eF(eY,{name:"Label of a new checkpoint",value:t,onInput:n}),eF(eG,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await e.act("Saving","save",{label:t})&&n("")},children:"Save"})]}),eF("ul",{class:"nbs-list",children:s?.map(t=>eF("li",{class:"nbs-tall",children:[eF("div",{class:"nbs-place",children:[eF(eQ,{text:t.label}),eF("div",{class:"nbs-dim",children:[new Date(1e3*t.created).toLocaleString([],{dateStyle:"medium",timeStyle:"short"}),", ",eA(t.size),", ",eI(t.variables,"variable")]})]}),eF(eG,{onClick:()=>e.act("Loading","load",{label:t.label}),children:"Load"})]},t.label))}),(i||s?.length===0)&&eF(eJ,{children:i||"No checkpoints yet."})]})},Environment:function({actions:e}){let{box:t}=e,n=t.live?[[eF("span",{class:"nbs-dim",children:"cwd"}),t.cwd],...t.env]:[];return eF(V,{children:[t.resumable&&!t.earlier&&eF("div",{class:"nbs-row nbs-bar",children:eF(t0,{actions:e})}),eF(eZ,{columns:{Name:"code",Value:"code wide"},rows:n,empty:"Its cwd and env are listed while it runs."})]})}},Files:{Files:np},Changes:{Changes:nd},Activity:{Jobs:n_,History:ng,Network:ny}},nT={Activity:{History:ng,Network:ny},Files:{Files:np},Changes:{Changes:nd}},n$={...nT,Activity:{History:ng,Jobs:n_,Network:ny},Settings:{Settings:nt}};function nj(e){let{actions:t,setTab:n}=e,{attached:s,left:i}=t.box,r=i?nT:s?n$:nS,o=Object.keys(r),a=o.includes(e.tab)?e.tab:o[0]??"",l=Object.entries(r[a]??{}),d=ek(null);return ey(()=>{d.current?.scrollTo(0,0)},[a]),eF(V,{children:[eF("div",{class:"nbs-tabs",role:"tablist",onKeyDown:e=>{let t=o.indexOf(a),s={ArrowRight:t+1,ArrowLeft:t-1,Home:0,End:-1}[e.key];if(void 0===s)return;e.preventDefault();let i=(s+o.length)%o.length;e.currentTarget.children[i].focus(),n(o[i]??a)},children:o.map(e=>eF("button",{type:"button",role:"tab","aria-selected":e===a,tabIndex:e===a?0:-1,onClick:()=>n(e),children:e}))}),eF("div",{class:"nbs-tab",role:"tabpanel","aria-label":a,tabIndex:0,ref:d,children:[eF(eV,{title:"Run",hidden:"Activity"!==a||s,children:eF(nx,{actions:t})}),l.map(([e,n])=>l.length>1?eF(eV,{title:e,children:eF(n,{actions:t})},e):eF(n,{actions:t},e))]})]})}var nM={connecting:"Connecting to the kernel…",connected:"Waiting for the kernel…",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function nE({place:e,children:t}){return eF("div",{class:`nbs-panel nbs-in-${e} tex2jax_ignore mathjax_ignore`,children:[eF("style",{children:t7}),t]})}function nR({link:e,place:t,kernel:n,openTable:s}){let[,i]=ev(e=>e+1,0),[r,o]=e_("");ey(()=>e.subscribe(()=>i(void 0)),[e]);let{state:a,presence:l}=e,d=void 0!==n&&(a?a.kernel!==n:"absent"===l),c=d?void 0:a?.sandbox,h=d?"gone":l;return eF(nE,{place:t,children:c?eF(nP,{link:e,box:c,tab:r,setTab:t=>{e.dropPlainReports(),o(t)},openTable:s},`${a?.kernel} ${c.key}`):eF(V,{children:[eF(eJ,{children:[!d&&a?.problem||nM[h],"gone"===h&&"output"===t&&" Run this cell again."]}),e.reports.some(e=>e.text)&&eF(t3,{link:e,atRest:""})]})})}function nP(e){let t=function(e,t,n){let[s,i]=e_(null),r=ek(null);ex(()=>()=>r.current?.answer(!1),[]);let o=e=>new Promise(t=>{r.current?.answer(!1),i(r.current={...e,answer:e=>{r.current=null,i(null),t(e)}})}),a=(n,s,i)=>e.request(n,s,{sandbox:t.key,ask:o,onProgress:i}),l=async(t,n)=>{let s=e.report(t&&`${t}…`),i=(e,t)=>s({text:e,tone:t,isOpen:!1,progress:void 0,stop:void 0});try{let e=await n(s);return i(e?.text??"",e?.warning?"warning":"plain"),!0}catch(n){let e=n instanceof R&&t?`${t} did not finish. `:"";return i(n instanceof E?"":e+P(n),"error"),!1}};return{link:e,box:t,asking:s,openTable:n,request:a,attempt:l,act:(e,t,n)=>l(e,e=>a(t,n,t=>e({progress:t})))}}(e.link,e.box,e.openTable);return eF(V,{children:[eF(t6,{actions:t}),eF(tY,{actions:t,setTab:e.setTab}),eF(tZ,{actions:t,setTab:e.setTab}),eF(nj,{actions:t,tab:e.tab,setTab:e.setTab}),eF(t2,{actions:t})]})}var nA="application/vnd.nb-sandbox.panel+json",nD=class extends T.Widget{constructor(e,t){super(),this.withoutNotebook=e,this.tablesOf=t,this.model=null,this.id="nb-sandbox-sidebar",this.title.icon=tl,this.title.caption="Sandbox",this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","Sandbox"),this.follow(null)}follow(e){this.model?.watch(!1),this.model=e,e?.watch(this.isVisible),el(e?eF(nR,{link:e.link,place:"sidebar",openTable:this.tablesOf(e.panel)}):eF(nE,{place:"sidebar",children:eF(eJ,{children:this.withoutNotebook})}),this.node)}onActivateRequest(){this.node.querySelector('[role="tab"][aria-selected="true"]')?.focus()}onAfterShow(){this.model?.watch(!0)}onAfterAttach(){this.model?.watch(this.isVisible)}onAfterHide(){this.model?.watch(!1)}},nL=class extends T.Widget{constructor(e,t){super(),this.context=e,this.openTable=t,this.node.dataset.lmSuppressShortcuts="true"}async renderModel(e){let t=e.data[nA]??{};this.disconnect?.(),this.disconnect=tr&&!1!==t.relay?this.overRelay(String(t.kernel),String(t.sandbox)):this.overComm(String(t.comm))}overRelay(e,t){let[n,s]=tm(this.context),i=!1;return n.subscribe(()=>{i!==(n.state?.kernel===e)&&(i=!i,n.watch(i,t))}),el(eF(nR,{link:n,place:"output",kernel:e,openTable:this.openTable}),this.node),s}overComm(e){var t,n;let s,i,r,o=this.context,a=o.ready.then(()=>o.session?.kernel),l=(t=t=>void(async t=>{let n=await a;if(!n||n.isDisposed)return;let s=j.KernelMessage.createMessage({msgType:"comm_msg",channel:"shell",session:n.clientId,content:{comm_id:e,data:{method:"custom",content:t}}});n.sendShellMessage(s)})(t),n=this.node,s=Math.random().toString(36).slice(2),i=0,r=new A(e=>t({...e,turn:i})),t({opened:s}),r.receive({type:"connected"}),r.watch(!0),el(eF(nR,{link:r,place:"output"}),n),{receive(e){i=e.turn??i,r.receive(e)},close(){"connected"===r.presence&&t({closed:s}),el(null,n)}}),d=()=>l.receive({type:"gone"}),c=(t,n)=>{let{comm_id:s,data:i}=n.content;s===e&&(j.KernelMessage.isCommCloseMsg(n)?d():"custom"===i.method&&l.receive(i.content))},h=(e,t)=>/restarting|dead|terminating/.test(t)&&d();return o.iopubMessage.connect(c),o.statusChanged.connect(h),a.then(async t=>{let n=(await t?.requestCommInfo({}))?.content;n?.status==="ok"&&e in n.comms||d()}),()=>{o.iopubMessage.disconnect(c),o.statusChanged.disconnect(h),l.close()}}dispose(){this.disconnect?.(),el(null,this.node),super.dispose()}},nI="Sandbox",nN={id:"nb-sandbox:sidebar",description:"Shows the current notebook's sandbox, and marks the cells that ran in it.",autoStart:!0,requires:[x.INotebookTracker,y.IRenderMimeRegistry],optional:[w.ICommandPalette,g.ILayoutRestorer],activate(e,t,s,i,r){let o,a,l=(o=new w.WidgetTracker({namespace:"nb-sandbox-tables"}),a=async(t,s,i)=>{let r=o.find(e=>e.notebook===t&&e.target.sandbox===s.sandbox&&e.target.name===s.name);if(!r){let[a,l]=await Promise.all([n.e(0).then(()=>n.t(16,23)),i&&async function(e,{name:t,sandbox:n}){let s=await Promise.race([e.request("page",{name:t},{sandbox:n}).catch(()=>void 0),new Promise(e=>window.setTimeout(e,200))]);return s&&"rows"in s?s:void 0}(i,s)]);for(let n of(r=new tF(a,t,s,l),await Promise.resolve(),["main","down","left"]))r.parent||e.shell.add(r,n);await o.add(r)}e.shell.activateById(r.id)},e.commands.addCommand(tH,{label:"Open a Sandbox's Variable as a Table",execute:({path:e,...n})=>{let s=t.find(t=>t.context.path===e);return s&&a(s,n)}}),r?.restore(o,{command:tH,args:({notebook:e,target:t})=>({path:e.context.path,...t}),name:({notebook:e,target:t})=>`${e.context.path} ${t.sandbox} ${t.name}`,when:t.restored}),e=>(t,n)=>a(e,t,n)),d=new nD(tr?"Open a notebook to see its sandbox.":"Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar.",l),c=new WeakMap,h=t=>{let n=new tg(t);c.set(t,n),new ts(n),tR(t.content.rendermime,new tP(n)),n.panel.content.node.addEventListener("click",t=>{var s;let i,r;if(!1===n.choice.isSandboxed||!(t.target instanceof Element))return;let o=t.target.closest(".jp-RenderedHTMLCommon button[data-commandlinker-command]"),a=(s=t.target.closest("a")?.href??"",i=$.PageConfig.getBaseUrl(),(r=s.startsWith(i)&&tu.exec(s.slice(i.length))?.[1])?decodeURIComponent(r):"");if(o)w.Notification.info("A sandboxed notebook's buttons can't run Jupyter's commands.",{autoClose:8e3});else{if(!a||a===n.panel.context.localPath)return;(t=>e.commands.execute("nb-sandbox:open",{path:t}))(a)}t.preventDefault(),t.stopPropagation()},{capture:!0})};tR(s,new tP);let u=e=>{var t,n;return e.content.rendermime.addFactory((t=e.sessionContext,n=l(e),{safe:!0,mimeTypes:[nA],createRenderer:()=>new nL(t,n)}),-20)};t.forEach(u),t.widgetAdded.connect((e,t)=>u(t));let p=()=>{let e=t.currentWidget;e&&!c.has(e)&&h(e),d.follow((e&&c.get(e))??null)};tr&&(t.forEach(h),t.widgetAdded.connect((e,t)=>c.has(t)||h(t)),t.currentChanged.connect(p),p()),e.shell.add(d,"right",{rank:300}),r?.add(d,d.id),e.commands.addCommand("nb-sandbox:show",{label:"Sandbox Sidebar",execute:()=>e.shell.activateById(d.id)}),i?.addItem({command:"nb-sandbox:show",category:nI})}},nO={id:"nb-sandbox:plugin",description:"Puts %%sandbox on cells, and takes it off.",autoStart:!0,requires:[x.INotebookTracker],optional:[w.ICommandPalette],activate(e,t,n){let s="nb-sandbox:toggle",i=()=>{var n;let s=t.currentWidget,i=s?.sessionContext.session?.kernel?.name,r=tc(e.serviceManager.kernelspecs,i);return s&&!r?(n=s.content).widgets.filter(e=>n.isSelectedOrActive(e)).map(e=>e.model).filter(e=>"code"===e.type&&!1!==e.getMetadata("editable")):[]},r=()=>e.commands.notifyCommandChanged(s);e.commands.addCommand(s,{label:"Run Selected Cells in the Sandbox",caption:"Put %%sandbox on the selected cells, or take it off",icon:e=>e.toolbar?tl:void 0,isEnabled:()=>i().length>0,isToggled:()=>tV(i()),execute:()=>{!function(e){let t=tV(e);for(let n of e){let e=n.sharedModel.getSource(),s=N(e);if(t)tJ.set(n,`${s.trim()}
`),n.sharedModel.updateSource(0,s.length,O(e)?"%%bash\n":"");else if(!s){let t=tK.exec(e)?.[0]??"",s=tJ.get(n),i=void 0!==s&&O(s)===!!t?s:t?"%%sandbox bash\n":"%%sandbox\n";n.sharedModel.updateSource(0,t.length,i)}}}(i()),r()}}),t.activeCellChanged.connect(r),t.selectionChanged.connect(r),t.widgetAdded.connect((e,t)=>t.sessionContext.kernelChanged.connect(r)),n?.addItem({command:s,category:nI})}},nW={id:"nb-sandbox:colours",description:"Colours %%sandbox bash cells as bash.",autoStart:!0,requires:[_.IEditorExtensionRegistry,_.IEditorLanguageRegistry],activate(e,t,n){let s,i,r,o=(i=s=[],r=n.getLanguage("text/x-sh").then(e=>{i=e?.support?k.Prec.highest(e.support):s}),()=>{let e=new k.Compartment,t=(t,n)=>{let r=O(n.sliceString(0,2e3))?i:s;return e.get(t)===r?null:{effects:e.reconfigure(r)}};return[e.of(s),k.EditorState.transactionExtender.of(e=>e.docChanged?t(e.startState,e.newDoc):null),C.ViewPlugin.define(e=>(r.then(()=>{let n=t(e.state,e.state.doc);n&&e.dispatch(n)}),{}))]});t.addExtension({name:"nb-sandbox-bash",factory:({inline:e})=>e?_.EditorExtensionRegistry.createImmutableExtension(o()):null})}},nq={id:"nb-sandbox:opener",description:"Opens a notebook in the sandboxed kernel from the file browser.",autoStart:!0,optional:[v.IFileBrowserFactory,w.ICommandPalette],activate(e,t,n){let s=()=>[...t?.tracker.currentWidget?.selectedItems()??[]].filter(e=>"notebook"===e.type).map(e=>e.path);e.commands.addCommand("nb-sandbox:open",{label:"Open in a Sandbox",icon:tl.bindprops({stylesheet:"menuItem"}),isEnabled:({path:e})=>"string"==typeof e||s().length>0,execute:async({path:t})=>{try{for(let n of"string"==typeof t?[t]:s())await async function(e,t){if(!tr)throw Error("Jupyter's server has not loaded nb-sandbox. Restart Jupyter.");let{sessions:n,kernelspecs:s}=e.serviceManager;await s.refreshSpecs();let i=e=>tc(s,e),r=[s.specs?.default,td].find(i);if(!r)throw Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup --kernel");await n.refreshRunning();let o=$.PathExt.basename(t),a=[...n.running()].find(e=>e.path===t),l=a&&!i(a.kernel?.name),d=`${o} has a kernel outside the sandbox. End it, and lose its variables?`;if(l&&!await e1({text:d,verb:"End it"}))return;let c=a?n.connectTo({model:a}):await n.startNew({path:t,name:o,type:"notebook",kernel:{name:r}}),h=l?await c.changeKernel({name:r}):c.kernel;if(!h||!i(h.name))throw c.dispose(),Error(`${o} was given another kernel than the sandboxed one, so it was not opened.`);await n.refreshRunning(),await new Promise(e=>{(async function(e,t){let n=new ta,s=w.Notification.emit("Starting the sandboxed kernel…","in-progress",{autoClose:!1});n.follow(e);try{let e=await function(e){return e.watch(!0),new Promise(t=>{window.setTimeout(()=>t(!1),3e4),e.subscribe(()=>{(e.state?.sandbox||e.state?.problem)&&t(e.state.sandbox?.settings.locked==="")})})}(n.link);if(w.Notification.dismiss(s),!e)return;let i=await n.link.request("use_folder",{},{ask:e=>e1(e,"Not now").finally(t)});i.warning&&(0,w.showErrorMessage)("nb-sandbox",i.text)}catch(e){e instanceof E||e instanceof R||w.Notification.warning(P(e),{autoClose:!1})}finally{n.dispose()}})(h,e).finally(()=>{e(),c.dispose()})}),await e.commands.execute("docmanager:open",{path:t,factory:"Notebook"})}(e,n)}catch(e){await (0,w.showErrorMessage)("Can't open it in a sandbox",P(e))}}}),n?.addItem({command:"nb-sandbox:open",category:nI})}};document.head.append(Object.assign(document.createElement("style"),{textContent:tp+'/* A frame is see-through only if it has the scheme of the document in it. */\n.nbs-frame > iframe {\n  display: block;\n  width: 100%;\n  border: 0;\n  color-scheme: light;\n}\n.nbs-frame-note,\n.nbs-frame-offer {\n  margin: 2px 0;\n  padding: 3px 8px;\n  border-left: 3px solid var(--jp-warn-color1, #e69500);\n  background: rgba(128, 128, 128, 0.1);\n  color: var(--jp-ui-font-color1);\n  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, sans-serif);\n  overflow-wrap: anywhere;\n}\n.nbs-frame-note:empty {\n  display: none;\n}\n.nbs-frame-offer {\n  display: flex;\n  align-items: center;\n  gap: 8px;\n}\n.nbs-frame-offer > button {\n  flex: none;\n  height: 26px;\n  padding: 0 10px;\n  border: 0;\n  border-radius: 3px;\n  background: #1976d2;\n  color: #fff;\n  font: inherit;\n  cursor: pointer;\n}\n.nbs-frame-offer > [aria-disabled="true"] {\n  opacity: 0.6;\n}\n'})),n.d(t,{},{default:[nN,nO,nW,nq]})}}]);