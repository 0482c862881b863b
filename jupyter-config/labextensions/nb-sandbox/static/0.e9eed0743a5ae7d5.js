"use strict";(self.rspackChunknb_sandbox=self.rspackChunknb_sandbox||[]).push([[0],{2(e,n,t){t.r(n);var r,o,i,s,a,l,c,d,u,h,p,_,b,f=t(3),g=t(4),m=t(5),v=t(6),w=t(7),x=t(8),y=t(9),k=t(10),C=t(11),S=t(12),T=t(13),$=class extends Error{};function j(e){return e instanceof Error?e.message:String(e)}var P=class{constructor(e){this.send=e,this.presence="connecting",this.state=null,this.listeners=new Set,this.pending=new Map,this.prefix=Math.random().toString(36).slice(2),this.count=0,this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,n])=>e.includes(n.op)).map(([e])=>e)}watch(e,n=this.watching.sandbox){this.watching={on:e,sandbox:n},"connected"===this.presence&&this.request("watch",this.watching).catch(()=>void 0)}async request(e,n={},t={}){let r=[];for(;;){let o=await this.exchange(e,n,r,t);if(void 0!==o.error)throw Error(o.error);if(!o.question)return o.value;if(!await t.ask?.(o.question))throw new $;r.push(o.question.text)}}receive(e){if("turn"!==e.type){if("state"===e.type)this.takeState(e.state);else if("accepted"===e.type||"reply"===e.type){let n=this.pending.get(e.id);if(!n)return;window.clearTimeout(n.timer),n.isHeldUp=!1,"reply"===e.type&&(this.pending.delete(e.id),n.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if("connected"===this.presence){if(1!==e.protocol){this.presence="mismatch";return}for(let[n,t]of(this.state=e.problem?e:{sandbox:this.state?.sandbox,...e},Object.entries(e.progress)))this.pending.get(n)?.onProgress?.(t)}}takePresence(e){for(let[n,t]of(this.presence="absent"===e&&"gone"===this.presence?"gone":e,this.state=null,this.pending))window.clearTimeout(t.timer),t.resolve({type:"reply",id:n,error:"The connection to the kernel has ended."});this.pending.clear(),"connected"===e&&this.watch(this.watching.on)}exchange(e,n,t,{sandbox:r,onProgress:o}){let i=`${this.prefix}-${++this.count}`;return"connected"!==this.presence?Promise.resolve({type:"reply",id:i,error:"The kernel is not connected."}):new Promise(s=>{let a={op:e,resolve:s,onProgress:o,timer:window.setTimeout(()=>{a.isHeldUp=!0,this.notify()},800),isHeldUp:!1};this.pending.set(i,a),this.send({id:i,op:e,args:n,sandbox:r,agreed:t}),this.notify()})}notify(){for(let e of[...this.listeners])e()}},N=/^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/,M=/(?:[^\s'"]|'[^']*'|"[^"]*")+/g,E=/^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;function D(e){return N.exec(e)?.[0]??""}function I(e){let n="";for(let t of N.exec(e)?.[1]?.match(M)??[]){if(t.startsWith("#"))break;if(!(E.test(n)||n.endsWith(","))&&("bash"===t||"sh"===t))return!0;n=t}return!1}var W=Symbol.for("pv"),A={},L=[],R=/^m(i|n|o|s|text|space)$/,U=Array.isArray,H=L.slice,q=Object.assign;function O(e){e&&e.parentNode&&e.remove()}function z(e,n,t,i,s){var a={type:e,props:n,key:t,ref:i,__k:null,__:null,__b:0,__e:null,__c:null,constructor:W,__v:s||++o,__i:-1,__u:0};return!s&&r.vnode&&r.vnode(a),a}function F(e){return e.children}function B(e,n){this.props=e,this.context=n,this.__g=0}function K(e,n){if(null!=n){for(var t;n<e.__k.length;n++)if((t=e.__k[n])&&t.__e)return t.__e;if("function"!=typeof e.type||e.props.__P)return null}return e.__&&K(e.__,e.__i+1)}function J(e){(8&e.__g||(e.__g|=8,i.push(e),a++))&&s==r.debounceRendering||((s=r.debounceRendering)||queueMicrotask)(V)}function V(){try{for(var e,n,t,o,c,d,u,h=1;i.length;)if(r.__k&&r.__k(),i.length>h&&i.sort(l),e=i.shift(),h=i.length,e&&8&e.__g&&(c=e.__P)&&(o=(n=e.__v).__e,d=[],u=[],(t=q({constructor:W},n)).__v=n.__v+1,r.vnode&&r.vnode(t),X(c,t,n,e.__n,c.namespaceURI,32&n.__u?[o]:null,d,o||K(n),32&n.__u,u),t.__v=n.__v,t.__.__k[t.__i]=t,ee(d,t,u),n.__=n.__e=null,t.__e!=o))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(e){return e&&(t.__e=e.__e)})}finally{(a=i.length)&&(s||queueMicrotask)(V)}}function G(e,n,t,r,o,i,s,a,l,c,d){var u,h,p,_,b,f,g,m=r.__k||L;for(U(n)||(n=[n]),l=function(e,n,t,r,o){var i,s,a,l,c,d,u,h,p,_=t.length,b=_,f=0,g=0,m=e.__k=Array(o);for(i=0;i<o;i++)null!=(s=n[i])&&"boolean"!=typeof s&&"function"!=typeof s?("object"!=typeof s||s.constructor===String?s=m[i]=z(null,s):U(s)?s=m[i]=z(F,{children:s}):s.constructor===W&&s.__b?s=m[i]=z(s.type,s.props,s.key,s.ref,s.__v):m[i]=s,l=i+f,s.__=e,s.__b=e.__b+1,a=null,~(c=s.__i=function(e,n,t,r){var o,i=e.key,s=e.type,a=n[t],l=a&&!(2&a.__u);if(null===a&&null==i||l&&i==a.key&&s==a.type)return t;if(r>+!!l){for(o=t-1;o>=0;o--)if((a=n[o])&&!(2&a.__u)&&i==a.key&&s==a.type)return o;for(o=t+1;o<n.length;o++)if((a=n[o])&&!(2&a.__u)&&i==a.key&&s==a.type)return o}return -1}(s,t,l,b))&&(b--,(a=t[c])&&(a.__u|=2)),a&&a.__v?(s.__u|=16,c==l-1?f--:c==l+1?f++:c!=l&&(c>l?f--:f++,g=1)):(~c||(o>_?f--:o<_&&f++),"function"!=typeof s.type&&(s.__u|=4))):m[i]=null;if(g){for(d=[],u=[],i=0;i<o;i++)if((s=m[i])&&16&s.__u){for(f=0,h=d.length;f<h;)d[p=f+h>>1]<s.__i?f=p+1:h=p;d[f]=s.__i,u[i]=f+1}for(f=d.length;i--;)u[i]&&(u[i]==f?f--:m[i].__u|=4)}if(b)for(i=0;i<_;i++)(a=t[i])&&!(2&a.__u)&&(a.__e==r&&(r=K(a)),et(a,a));return r}(t,n,m,l,f=n.length),u=0;u<f;u++)null!=(p=t.__k[u])&&(h=~p.__i&&m[p.__i]||A,p.__i=u,g=X(e,p,h,o,i,s,a,l,c,d),_=p.__e,(h.ref!=p.ref||8&h.__u)&&(h.ref&&en(h.ref,null,p,h),p.ref&&d.push(p.ref,p.__c||_,p)),b=b||_,!(4&p.__u)||p.__v&&l&&l==h.__e&&"function"==typeof p.type?"function"==typeof p.type&&void 0!==g?l=g:_&&(l=_.nextSibling):l=function e(n,t,r,o){var i,s,a,l,c;if("function"==typeof n.type){if(n.props.__P)return t;if(i=n.__k)for(s=0;s<i.length;s++)(a=i[s])&&(a.__=n,t=e(a,t,r,!1));return t}for(t&&!t.parentNode&&(t=K(n))&&!t.parentNode&&(t=null),l=n.__e,c=t;c&&8==c.nodeType;)c=c.nextSibling;for(l!=c&&(!o&&r.moveBefore&&l.parentNode?r.moveBefore(l,t):r.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&8==t.nodeType&&!t.data.startsWith("$s"););return t}(p,l,e,!h.__v),h.__&&(h.__=h.__e=null),p.__u&=-21);return t.__e=b,l}function Y(e,n,t){null==t&&(t=""),"-"==n[0]?e.setProperty(n,t):e[n]=t}function Q(e,n,t,o,i){var s,a,l;if("style"==n)if("string"==typeof t)e.style.cssText=t;else{if("string"==typeof o&&(e.style.cssText=o=""),o)for(n in o)t&&n in t||Y(e.style,n);if(t)for(n in t)o&&t[n]===o[n]||Y(e.style,n,t[n])}else if("o"==n[0]&&"n"==n[1]){"function"!=typeof t&&(t=null),(e.__e||(e.__e={}))[n]=t,t&&"function"==typeof o||(a=h[n]||(h[n]=(l=n,function(e){var n=this.__e;if(n){if(n=n[l],null==e[c])e[c]=u++;else if(e[c]<this.__a[l])return;return n(r.event?r.event(e):e)}})),(e.__a||(e.__a={}))[n]=u,s=n!=(n=n.replace(d,"$1")),(n=n.slice(2))[0]<"a"&&(n=n.toLowerCase()),t?e.addEventListener(n,a,s):e.removeEventListener(n,a,s))}else{if("http://www.w3.org/2000/svg"==i)n=n.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if("width"!=n&&"height"!=n&&"href"!=n&&"list"!=n&&"form"!=n&&"tabIndex"!=n&&"download"!=n&&"rowSpan"!=n&&"colSpan"!=n&&"role"!=n&&"popover"!=n&&n in e)try{return void(e[n]=null==t?"":t)}catch(e){}if("function"==typeof t)return;null==t||!1===t&&"-"!=n[4]?e.removeAttribute(n):e.setAttribute(n,"popover"==n&&1==t?"":t)}}function X(e,n,t,o,i,s,a,l,c,d){var u,h,p,_,b,f,g,m,v,w,x,y,k,C,S,T,$,j,P=n.type;if(n.constructor!==W)return null;128&t.__u&&(c=32&t.__u,u=t.__c.__z)&&(n.__u|=c,h=s=[],8==u.nodeType?l=Z(u,s):s.push(u),l=s[0]||l),(u=r.__b)&&u(n);e:if("function"==typeof P){p=a.length;try{if(m=n.props,v=(u=P.prototype)&&u.render,w=(u=P.contextType)&&o[u.__c],x=u?w?w.props.value:u.__:o,(_=t.__c)?(n.__c=_,2&_.__g&&(_.__g|=1)):(v?n.__c=_=new P(m,x):(n.__c=_=new B(m,x),_.constructor=P,_.render=er),w&&w.sub(_),_.state||(_.state={}),_.__n=o,_.__g|=8,_.__h=[],_.__k=[]),v&&(_.__s||(_.__s=_.state),P.getDerivedStateFromProps&&(_.__s==_.state&&(_.__s=q({},_.__s)),q(_.__s,P.getDerivedStateFromProps(m,_.__s)))),b=_.props,f=_.state,_.__v=n,t.__c){if(m!==b&&v&&!P.getDerivedStateFromProps&&_.componentWillReceiveProps&&_.componentWillReceiveProps(m,x),n.__v==t.__v&&!(8&_.__g)||!(4&_.__g)&&_.shouldComponentUpdate&&!1===_.shouldComponentUpdate(m,_.__s,x)){n.__v!=t.__v&&(_.props=m,_.state=_.__s,_.__g&=-9),n.__e=t.__e,n.__k=t.__k,n.__k.some(function(e){e&&(e.__=n)}),L.push.apply(_.__h,_.__k),_.__k=[],_.__h.length&&a.push(_),l=K(t);break e}_.componentWillUpdate&&_.componentWillUpdate(m,_.__s,x),v&&_.componentDidUpdate&&_.__h.push(function(){_.componentDidUpdate(b,f,g)})}else v&&!P.getDerivedStateFromProps&&_.componentWillMount&&_.componentWillMount(),v&&_.componentDidMount&&_.__h.push(_.componentDidMount);_.context=x,_.props=m,_.__P=e,_.__g&=-5,y=r.__r,k=v?1:25;do _.__g&=-9,y&&y(n),u=_.render(_.props,_.state=_.__s,_.context);while(8&_.__g&&--k);v&&(L.push.apply(_.__h,_.__k),_.__k=[]),_.state=_.__s,_.getChildContext&&(o=q({},o,_.getChildContext())),v&&t.__c&&_.getSnapshotBeforeUpdate&&(g=_.getSnapshotBeforeUpdate(b,f)),C=u&&u.type===F&&null==u.key?u.props.children:u,m.__P&&(u=l,i=(e=m.__P).namespaceURI,c=s=null,t.props&&t.props.__P!=e&&(t.__k.some(function(e){e&&et(e,e)}),t.__k=null),l=t.__k&&K(t,0)),l=G(e,C,n,t,o,i,s,a,l,c,d),m.__P&&(n.__e=null,l=u),n.__u&=-161,h&&h.some(O),_.__h.length&&a.push(_),1&_.__g&&(_.__g&=-4)}catch(e){if(a.length=p,n.__v=null,c||s)if(e&&e.then){if(n.__u|=128|c,s){for(~($=s.indexOf(l||void 0))||($=s.length);(j=s[$-1])&&8==j.nodeType;)$--;for(;$<s.length;$++)if(j=s[$])if(s[$]=null,S){if(j==T)break}else{if(8!=j.nodeType)break;j.data.startsWith("$s")&&(T=Z(S=j))}}if(!S){for(;l&&8==l.nodeType&&l.nextSibling;)l=l.nextSibling;S=l}(u=Z(S=n.__c.__z||(n.__c.__z=S)))?(n.__e=S,l=u):n.__e=l,l=l&&l.nextSibling}else s&&s.some(O);else n.__e=t.__e;n.__k||(n.__k=t.__k||[]),n.__k.some(function(e){e&&(e.__=n)}),e&&e.then||function e(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(e))}(n),(u=t.__c)&&u.__v!=n&&((n.__c=u).__v=n),r.__e(e,n,t)}}else l=n.__e=function(e,n,t,o,i,s,a,l,c,d){var u,h,p,_,b,f,g,m,v=t.props||A,w=n.props,x=n.type;if("svg"==x?i="http://www.w3.org/2000/svg":"math"==x?i="http://www.w3.org/1998/Math/MathML":i||(i="http://www.w3.org/1999/xhtml"),s){for(u=0;u<s.length;u++)if((b=s[u])&&(x?b.localName==x:3==b.nodeType)){e=b,s[u]=null;break}}if(!e){if(m=d.ownerDocument||document,!x)return m.createTextNode(w);e=m.createElementNS(i,x,w.is?w:d),l&&(r.__m&&r.__m(n,s),l=!1),s=null}if(x){if(d="template"==x&&e.content||e,s="textarea"==x&&null!=w.defaultValue?null:s&&H.call(d.childNodes),!l&&s)for(v={},u=0;u<e.attributes.length;u++)v[(b=e.attributes[u]).name]=b.value;for(u in v)b=v[u],"dangerouslySetInnerHTML"==u?p=b:"children"==u||u in w||"value"==u&&"defaultValue"in w||"checked"==u&&"defaultChecked"in w||Q(e,u,null,b,i);for(u in w)b=w[u],"children"==u?_=b:"dangerouslySetInnerHTML"==u?h=b:"value"==u?f=b:"checked"==u?g=b:l&&"function"!=typeof b||v[u]===b||Q(e,u,b,v[u],i);h?(l||p&&(h.__html==p.__html||h.__html==e.innerHTML)||(e.innerHTML=h.__html),n.__k=[]):(p&&(e.textContent=""),("foreignObject"==x||"http://www.w3.org/1998/Math/MathML"==i&&R.test(x))&&(i="http://www.w3.org/1999/xhtml"),G(d,_,n,t,o,i,s,a,s?s[0]:t.__k&&K(t,0),l,c),s&&s.some(O)),l&&"textarea"!=x||(u="value","progress"==x&&null==f?e.removeAttribute(u):null==f||f===e[u]&&("progress"!=x||f)||Q(e,u,f,v[u],i),u="checked",null!=g&&g!=e[u]&&Q(e,u,g,v[u],i))}else v===w||l&&e.data==w||(e.data=w);return e}(t.__e,n,t,o,i,s,a,c,d,e);return(u=r.diffed)&&u(n),l}function Z(e,n){if(e&&8==e.nodeType&&e.data.startsWith("$s"))for(var t=1;e=e.nextSibling;){if(8==e.nodeType){if(e.data.startsWith("$s"))t++;else if(e.data.startsWith("/$s")&&!--t)return e}n&&n.push(e)}}function ee(e,n,t){for(var o=0;o<t.length;)en(t[o++],t[o++],t[o++]);r.__c&&r.__c(n,e),e.some(function(n){try{e=n.__h,n.__h=[],e.some(function(e){e.call(n)})}catch(e){r.__e(e,n.__v)}})}function en(e,n,t,o){try{"function"==typeof e?n?n.__x=e(n)||1:o&&(o=o.__c||o.__e)&&(n=o.__x)&&(o.__x=null,"function"==typeof n?n():e(null)):e.current=n}catch(e){r.__e(e,t)}}function et(e,n,t){var o,i,s,a;if(r.unmount&&r.unmount(e),(o=e.ref)&&(!o.current||o.current==e.__e)&&en(o,null,n,e),o=e.__c){if(o.componentWillUnmount)try{o.componentWillUnmount()}catch(e){r.__e(e,n)}o.__P=o.__n=null}if(o=e.__k)for(a=0;a<o.length;a++)o[a]&&et(o[a],n,"function"!=typeof e.type||t&&!e.props.__P);t||((o=e.__c)&&(o=o.__z)&&(i=Z(o,s=[]))&&(o==e.__e&&s.some(O),O(i),O(o)),O(e.__e)),e.__e=e.__c=e.__=null}function er(e,n,t){return this.constructor(e,t)}function eo(e,n){var t,o,i,s;r.__&&r.__(e,n),9==n.nodeType&&(n=n.documentElement),o=(t=e&&32&e.__u)?null:n.__k,n.__k=z(F,{children:[e]}),i=[],s=[],X(n,n.__k,o||A,A,n.namespaceURI,o?null:n.firstChild?H.call(n.childNodes):null,i,o?o.__e:n.firstChild,t,s),ee(i,n.__k,s),n.__k.props.children=null}r={__e:function(e,n,t,r){for(var o,i,s;n=n.__;)if((o=n.__c)&&(n=o.__v)&&!(1&o.__g)){o.__g|=4;try{if((s=(i=o.constructor)&&i.getDerivedStateFromError)&&o.setState(i.getDerivedStateFromError(e)),o.componentDidCatch&&(o.componentDidCatch(e,r||{}),s=1),s&&8&o.__g)return void(o.__g|=2)}catch(n){e=n}}throw a=0,e}},o=0,B.prototype.setState=function(e,n){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),"function"==typeof e&&(e=e(q({},t),this.props)),e&&(q(t,e),this.__v&&(n&&this.__k.push(n),J(this)))},B.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),J(this))},B.prototype.render=F,i=[],a=0,l=function(e,n){return e.__v.__b-n.__v.__b},c=Symbol(),d=/(PointerCapture)$|Capture$/i,u=0,h={};var ei=Object.is,es=0,ea=[],el=[],ec=r,ed=ec.__r,eu=ec.diffed,eh=ec.__c,ep=ec.unmount;function e_(e){var n=p++;ec.__h&&ec.__h(_,n,es||e),es=0;var t=_.__H||(_.__H={__:[],__h:[]});return t.__[n]||(t.__[n]={})}function eb(e){return es=1,ef(e$,e)}function ef(e,n,t){var r,o=e_(2);return o.t=e,o.__c||(o.__=[t?t(n):e$(void 0,n),function(e){var n=(o.__N||o.__)[0],t=o.t(n,e);ei(n,t)||(o.__N=[t,o.__[1]],o.__c.setState({}))}],o.__c=_,_.__f||(_.__f=!0,_.shouldComponentUpdate=(r=_.shouldComponentUpdate,function(e,n,t){var o=this.__H;if(!o)return!0;var i=!1,s=this.props!=e;if(o.__.some(function(e){e.__N&&(i=!0,ei(e.__[0],e.__N[0])||(s=!0))}),r){var a=r.call(this,e,n,t);return i?a||s:a}return!i||s}))),o.__}function eg(e,n){var t=e_(3);!ec.__s&&eT(t.__H,n)&&(t.__P=!0,t.__=e,t.u=n,_.__H.__h.push(t))}function em(e,n){var t=e_(4);!ec.__s&&eT(t.__H,n)&&(t.__P=!1,t.__=e,t.u=n,_.__h.push(t))}function ev(e){var n,t,r;return es=5,n=function(){return{current:e}},t=[],eT((r=e_(7)).__H,t)&&(r.__=n(),r.__H=t),r.__}function ew(e){for(var n,t=[];n=el.shift();)try{eC(n)}catch(r){e?ec.__e(r,{__:(n=n.__P)&&n.__v}):(n.__c=function(){throw r},t.push(n))}el=t}function ex(){var e;do for(ew(1);e=ea.shift();){var n=e.__H;if(e.__P&&n)try{n.__h.some(eC),n.__h.some(eS),n.__h=[]}catch(t){n.__h=[],ec.__e(t,e.__v)}}while(el.length)}ec.__k=ew,ec.__r=function(e){ed&&ed(e);var n=e.__c,t=n.__H;t&&(_==n?n.__h=[]:(t.__h.some(eC),t.__h.some(eS)),t.__h=[],t.__.some(function(e){e.__N&&(e.__=e.__N),e.u=e.__N=void 0})),_=n,p=0},ec.diffed=function(e){eu&&eu(e);var n=e.__c;n&&n.__H&&(n.__H.__h.length&&ek(ea.push(n)),n.__H.__.some(function(e){e.u&&(e.__H=e.u)})),_=null},ec.__c=function(e,n){n.some(function(e){try{e.__h.some(eC),e.__h=e.__h.filter(function(e){return!e.__||eS(e)})}catch(n){e.__h=[function(){throw n}]}}),eh&&eh(e,n)},ec.unmount=function(e){ep&&ep(e);var n,t,r=e.__c;r&&r.__H&&(r.__H.__.some(function(r){try{if(r.__P&&r.__c){if(void 0===t){for(t=e.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,ek(el.push(r))}else eC(r)}catch(e){n=e}}),r.__H=void 0,n&&ec.__e(n,r.__v))};var ey="function"==typeof requestAnimationFrame;function ek(e){1!=e&&b==ec.requestAnimationFrame||((b=ec.requestAnimationFrame)||function(e){var n=function(){clearTimeout(t),ey&&cancelAnimationFrame(r),setTimeout(e)},t=setTimeout(n,35),r=ey&&requestAnimationFrame(n)})(ex)}function eC(e){var n=e.__c;"function"==typeof n&&(e.__c=void 0,n())}function eS(e){e.__c=e.__()}function eT(e,n){return!e||e.length!=n.length||n.some(function(n,t){return!ei(n,e[t])})}function e$(e,n){return"function"==typeof n?n(e):n}function ej(e){return String(e<10?Math.round(10*e)/10:Math.round(e))}function eP(e){let[n,t]=[e,"B"];for(let e of["kB","MB","GB","TB"]){if(n<1e3)break;[n,t]=[n/1024,e]}return`${ej(n)} ${t}`}function eN(e){return e>0&&e<.9995?`${Math.round(1e3*e)} ms`:`${ej(e)} s`}function eM(e){return new Date(1e3*e).toLocaleTimeString([],{hourCycle:"h23"})}function eE(e,n,t=`${n}s`){return`${e.toLocaleString("en")} ${1===e?n:t}`}async function eD({text:e,verb:n},t="Cancel"){let r=new S.Widget;r.addClass("nbs-question"),r.node.textContent=e;let o=[g.Dialog.cancelButton({label:t}),g.Dialog.warnButton({label:n})];return(await (0,g.showDialog)({title:"nb-sandbox asks",body:r,buttons:o,defaultButton:0})).button.accept}var eI=Symbol.for("pv"),eW=0;function eA(e,n,t,o,i,s){n||(n={});var a,l,c=n;if("ref"in c&&"function"!=typeof e)for(l in c={},n)"ref"==l?a=n[l]:c[l]=n[l];var d={type:e,props:c,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:eI,__v:--eW,__i:-1,__u:0};return(i||s)&&(d.__source=i,d.__self=s),r.vnode&&r.vnode(d),d}var eL=class{constructor(e){this.model=e,this.decorations=new WeakMap,this.isDue=!1;let{panel:n,link:t}=e,r=()=>this.draw(),o=(e,{notebook:t})=>{t===n.content&&r()},i=t.subscribe(r);x.NotebookActions.executed.connect(o),n.content.cellInViewportChanged.connect(r),n.disposed.connect(()=>{i(),x.NotebookActions.executed.disconnect(o)})}draw(){let{panel:e,link:n}=this.model,t=new Map(n.state?.cells.map(e=>[e.id,e]));for(let n of e.content.widgets){if(!(n instanceof C.CodeCell)||n.isPlaceholder())continue;let e=this.decorations.get(n)?.run,r=t.get(n.model.id)??(e&&{...e,running:!1,offers:[]});if(!r)continue;let o=t.has(r.id)||null!==n.model.executionCount?r:{...r,count:-1},i=o.running||o.count===n.model.executionCount;(i||e)&&this.decorate(n,o,i)}}decorate(e,n,t){let r=this.decorations.get(e)??this.attach(e,n),{mark:o,bar:i}=r,s=JSON.stringify(r.run.offers)===JSON.stringify(n.offers),a=t&&n.offers.length>0,l=n.running&&n.clock?`sandbox \xb7 ${function({elapsed:e,limit:n}){return`${Math.floor(e)} s${n?` of ${eN(n)}`:""}`}(n.clock)}`:"sandbox";r.run=n,e.toggleClass("nbs-sandboxed",t),o.hidden=!t,o.textContent!==l&&(o.textContent=l),s&&!a===i.isHidden||(i.setHidden(!a),eo(a?eA(eR,{model:this.model,cell:e,run:n}):null,i.node))}attach(e,n){let t=document.createElement("span");t.className="nbs-cell-mark",t.title="This cell ran in a sandbox",e.inputArea?.parent?.node.append(t);let r=new S.Widget;r.addClass("nbs-offers"),r.hide(),e.layout.addWidget(r),e.model.stateChanged.connect((e,{name:n})=>"executionCount"===n&&this.drawSoon());let o={run:n,mark:t,bar:r};return this.decorations.set(e,o),o}drawSoon(){this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.model.panel.isDisposed||this.draw()}))}};function eR({model:e,cell:n,run:t}){let[r,o]=eb(!1),[i,s]=eb("");return eA(F,{children:[t.offers.map(({key:i,label:a})=>eA("button",{type:"button",class:"jp-mod-styled jp-mod-accept",disabled:r,onClick:()=>(async r=>{o(!0),s("");try{let o={cell:t.id,key:r},i=await e.link.request("take_offer",o,{ask:eD});i.text&&g.Notification.info(i.text,{autoClose:8e3});let s=n.model.sharedModel,a=D(s.getSource());if(!a&&e.needsHeader)return;i.header&&s.updateSource(0,a.length,`${i.header}
`);let{content:l,sessionContext:c}=e.panel;l.deselectAll(),l.activeCellIndex=l.widgets.indexOf(n),l.activeCell===n&&x.NotebookActions.run(l,c)}catch(e){e instanceof $||s(j(e))}finally{o(!1)}})(i),children:[a," and run again"]},i)),eA("span",{role:"status",class:i?"nbs-failed":"",children:r?"Working…":i})]})}var eU=new T.LabIcon({name:"nb-sandbox:icon",svgstr:'<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>'}),eH=class{constructor(){this.link=new P(e=>this.socket?.send(JSON.stringify(e))),this.socket=null,this.kernel=null,this.retry=0}follow(e){e&&e===this.kernel||(this.kernel?.statusChanged.disconnect(this.onStatus,this),this.close(),this.link.receive({type:"connected"===this.link.presence?"gone":"absent"}),this.kernel=e,e?.statusChanged.connect(this.onStatus,this),this.open())}dispose(){this.follow(null)}onStatus(e,n){["restarting","autorestarting","dead"].includes(n)&&"connected"===this.link.presence&&this.lose()}lose(){this.close(),"connected"===this.link.presence&&this.link.receive({type:"gone"}),this.retry=window.setTimeout(()=>this.open(),2e3)}open(){let e=this.kernel;if(!e||e.isDisposed||"dead"===e.status)return;let n=e.serverSettings,t=n.appendToken&&n.token,r=v.URLExt.join(n.wsUrl,"nb-sandbox/kernels",e.id);this.socket=new n.WebSocket(t?`${r}?token=${encodeURIComponent(t)}`:r),this.socket.onmessage=e=>this.link.receive(JSON.parse(e.data)),this.socket.onclose=()=>this.lose()}close(){window.clearTimeout(this.retry),this.socket&&(this.socket.onmessage=this.socket.onclose=null),this.socket?.close(),this.socket=null}},eq="nb-sandbox";function eO(e){let n=new eH,t=()=>n.follow(e.session?.kernel??null);return e.kernelChanged.connect(t),e.session?.kernel&&t(),[n.link,()=>{e.kernelChanged.disconnect(t),n.dispose()}]}var ez=class{constructor(e){this.panel=e,this.onLine="",this.warning="";let[n,t]=eO(e.sessionContext);this.link=n;let r=n.subscribe(()=>this.onState()),o=e.sessionContext;o.statusChanged.connect((e,n)=>{["restarting","autorestarting","dead"].includes(n)&&this.warnIfItWasOn()}),o.kernelChanged.connect(()=>this.warnIfItWasOn()),e.disposed.connect(()=>{r(),t(),this.onLine="",this.endWarning()})}get needsHeader(){let e=this.link.state;return!e||!(e.sandboxedKernel||e.onLine)}onState(){this.onLine=this.link.state?.onLine??this.onLine,this.link.state?.onLine&&this.endWarning()}warnIfItWasOn(){let e=this.onLine;if(!e)return;this.onLine="";let n=()=>this.panel.sessionContext.session?.kernel?.requestExecute({code:e,store_history:!1});window.setTimeout(()=>{this.panel.isDisposed||(this.endWarning(),this.warning=g.Notification.warning(`%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,{autoClose:!1,actions:[{label:"Turn it on again",callback:n}]}))})}endWarning(){this.warning&&g.Notification.dismiss(this.warning),this.warning=""}},eF=/^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/,eB=new WeakMap;function eK(e){return e.length>0&&e.every(e=>D(e.sharedModel.getSource()))}function eJ({link:e,box:n},t,r={},o=0){let[i,s]=eb({for:"",value:null,error:""}),a=ev(!1),l=JSON.stringify([n.version,n.calls.length>0,r,o]);return eg(()=>{if(a.current||i.for===l)return;a.current=!0;let o=(e,n)=>{a.current=!1,s({for:l,value:e,error:n})};e.request(t,r,{sandbox:n.key}).then(e=>o(e,""),e=>o(null,j(e)))}),i}var eV="The sandbox is not running. A cell, or Start, starts it.";function eG({children:e}){return eA("div",{class:"nbs-empty",children:e})}function eY(e){let{kind:n,...t}=e;return eA("button",{type:"button",class:`nbs-button nbs-${n??"plain"}`,...t})}function eQ({text:e}){let n=[...e];return eA("span",{class:"nbs-name nbs-code",title:e,children:[eA("span",{children:n.slice(0,-14).join("")}),eA("span",{children:n.slice(-14).join("")})]})}function eX({good:e,children:n}){return eA("span",{class:`nbs-badge nbs-${e?"on":"bad"}`,children:n})}function eZ(e){if(!e.rows.length)return eA(eG,{children:e.empty});let n=Object.values(e.columns).map(e=>e.replace(/\w+/g,"nbs-$&"));return eA("table",{children:[eA("thead",{children:eA("tr",{children:Object.keys(e.columns).map((e,t)=>eA("th",{class:n[t],children:e}))})}),eA("tbody",{children:e.rows.map(e=>eA("tr",{children:e.map((e,t)=>eA("td",{class:n[t],children:e}))}))})]})}function e0({actions:{asking:e,report:n,box:t,link:r}}){if(e)return eA(e1,{asking:e},e.text);let o=r.heldUp.length?{text:"The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (■).",tone:"warning"}:n,i=o===n&&n?.progress,s=t.live?`${eE(t.processes,"process","processes")}, in ${t.cwd}`:"";return eA("div",{class:"nbs-footer",role:"status",children:[eA("div",{class:`nbs-message nbs-${o?.tone??"dim"}`,children:[o?o.text:s||t.reason,i&&` ${eP(i.done)} of ${eP(i.total)}`]}),i&&eA("progress",{value:i.done,max:i.total||1})]})}function e1({asking:e}){let n=ev(null);return em(()=>{let e=document.activeElement;return n.current?.querySelector("button:last-child")?.focus(),()=>e?.focus()},[]),eA("div",{class:"nbs-footer",role:"alertdialog","aria-label":e.text,ref:n,onKeyDown:n=>"Escape"===n.key&&e.answer(!1),children:[eA("div",{class:"nbs-message nbs-warning",children:e.text}),eA("div",{class:"nbs-row",children:[eA(eY,{kind:"danger",onClick:()=>e.answer(!0),children:["Yes, ",e.verb.toLowerCase()]}),eA(eY,{onClick:()=>e.answer(!1),children:"Cancel"})]})]})}var e2=["download","end_upload","run","save","load","start","take_offer"];function e8({actions:e}){let{box:n,link:t,act:r}=e,[o]=n.calls,i=t.running(e2),s=e.report?.stop,a=!!(o||i.length||s);return eA("div",{class:"nbs-header",children:[eA("div",{class:"nbs-row",children:[eA("select",{class:"nbs-picker","aria-label":"Sandbox",value:n.key,onChange:e=>t.watch(!0,e.currentTarget.value),children:n.choices.map(({key:e,name:n})=>eA("option",{value:e,children:n}))}),eA("span",{class:`nbs-state nbs-${n.state}`,children:n.state}),eA("span",{class:`nbs-line nbs-dim ${o?"nbs-code":""}`,children:[o?o.code:n.live&&`on ${n.engine}`,n.calls.length>1&&` and ${n.calls.length-1} more`]})]}),eA("div",{class:"nbs-row nbs-controls",children:[eA(eY,{kind:a?"danger":void 0,disabled:!a,title:"Stop the running code",onClick:()=>{if(s&&!o&&!i.length)return s();let t=n.calls.map(e=>e.number);return e.attempt(()=>e.request("stop",{calls:t,tasks:i}))},children:"Stop"}),eA(eY,{disabled:!n.undoDepth||!!o,title:`Put variables, env and cwd back to before the last cell (${n.undo||"off"})`,onClick:()=>r("Undoing…","undo"),children:"Undo"}),n.live?eA(eY,{title:"End every process",onClick:()=>r("Restarting…","restart"),children:"Restart"}):eA(eY,{title:"Start the sandbox",onClick:()=>r("Starting…","start"),children:"Start"}),eA(eY,{title:"Start afresh, with no files",onClick:()=>r("Resetting…","reset"),children:"Reset"})]}),eA(e6,{actions:e})]})}function e6({actions:{box:e}}){let{limits:n,live:t}=e,[r]=e.calls,o=r?.limit??n.timeout,i=eE(n.cpus,"core")+(e.cpusEnforced?"":", not enforced");return eA("div",{class:"nbs-meters",children:[eA(e3,{name:"Memory",value:t?eP(e.memory):"",limit:n.memory?eP(n.memory):"",share:n.memory&&e.memory/n.memory}),eA(e3,{name:"CPU",value:t?e.cores.toFixed(1):"",limit:n.cpus?i:"",share:n.cpus&&e.cores/n.cpus}),eA(e3,{name:"Time",value:r?`${r.elapsed.toFixed(1)} s`:"",limit:o?eN(o):"",share:r&&o?r.elapsed/o:0})]})}function e3(e){let{name:n,value:t,limit:r}=e,o=Math.round(100*Math.min(e.share,1));return eA("div",{class:"nbs-meter",role:"meter","aria-label":n,"aria-valuenow":o,children:[eA("div",{children:[eA("span",{class:"nbs-dim",children:n}),eA("span",{children:[eA("b",{children:t})," ",eA("span",{class:"nbs-dim",children:r?`${t?"of":"limit"} ${r}`:"no limit"})]})]}),eA("div",{class:"nbs-track",children:eA("div",{class:o>=85?"nbs-high":"",style:{width:`${o}%`}})})]})}var e4=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
.nbs-button:disabled {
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
  max-height: 30%;
  overflow: auto;
  border-bottom: 1px solid var(--nbs-line);
}
.nbs-list > li {
  display: flex;
  align-items: center;
}
.nbs-list > li:hover {
  background: var(--nbs-wash);
}
.nbs-tall {
  gap: 6px;
  padding: 4px 10px;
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
`;function e5({actions:e}){let[n,t]=eb(""),[r,o]=eb(0),{value:i,error:s}=eJ(e,"changes",{chosen:n},r),a=eA(eY,{onClick:()=>o(r+1),children:"Refresh"});if(!i&&!s)return null;if(!i?.total)return eA(eG,{children:[eA("p",{children:s||"The sandbox has changed none of the project's files."}),a]});let{chosen:l,digest:c}=i,d=l?"this file":"all";return eA(F,{children:[eA("div",{class:"nbs-row nbs-bar",children:[eA("span",{class:"nbs-place",children:eE(i.total,"change")}),eA(eY,{kind:"primary",onClick:()=>e.act("Applying…","apply",{chosen:l,digest:c}),children:["Apply ",d]}),eA(eY,{onClick:()=>e.act("Discarding…","discard",{chosen:l,digest:c}),children:["Discard ",d]})]}),eA("ul",{class:"nbs-list nbs-short",children:i.changes.map(({key:e,path:n,kind:r})=>eA("li",{children:eA("button",{type:"button",class:"nbs-entry","aria-pressed":e===l,onClick:()=>t(e===l?"":e),children:[eA(eQ,{text:n}),eA("span",{class:`nbs-kind-${r}`,children:r})]})},e))}),eA("pre",{class:"nbs-diff",children:i.lines.map(([e,n])=>eA("div",{class:`nbs-diff-${e}`,children:n}))})]})}function e9({actions:e,job:n}){let{number:t}=n,[r,o]=eb(""),{value:i,error:s}=eJ(e,"job_output",{number:t},n.size);return eA(F,{children:[eA("div",{class:"nbs-screen",children:eA("div",{children:eA("pre",{children:s||i})})}),n.running&&eA("div",{class:"nbs-row",children:[eA("input",{type:"text",placeholder:"A line for its input","aria-label":"A line for its input",value:r,onInput:e=>o(e.currentTarget.value),onKeyDown:n=>"Enter"===n.key&&!n.isComposing&&(async()=>{await e.act("","send_to_job",{number:t,text:r})&&o("")})()}),eA(eY,{kind:"danger",onClick:()=>e.act("Killing…","kill_job",{number:t}),children:"Kill"})]})]})}function e7({actions:e,hidden:n}){let[t,r]=eb(""),[o,i]=eb("python"),[s,a]=eb(null),[l,c]=eb(!1),d=async()=>{!l&&t.trim()&&(c(!0),a(null),await e.attempt(async()=>(a(await e.request("run",{code:t,language:o},a)),null)),c(!1))};return eA("div",{class:"nbs-run",hidden:n,children:[eA("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:e=>r(e.currentTarget.value),onKeyDown:e=>{"Enter"===e.key&&(e.shiftKey||e.ctrlKey||e.metaKey)&&(e.preventDefault(),d())}}),eA("div",{class:"nbs-row",children:[eA("select",{"aria-label":"Language",onChange:e=>i(e.currentTarget.value),children:[eA("option",{value:"python",children:"Python"}),eA("option",{value:"bash",children:"bash"})]}),eA(eY,{kind:"primary",disabled:l,onClick:d,children:"Run"})]}),eA("div",{class:"nbs-screen",children:eA("div",{children:[eA("pre",{children:s?.pieces.map(([e,n])=>eA("span",{class:`nbs-${e}`,children:n}))}),s?.image&&eA("img",{alt:"Output",src:`data:image/png;base64,${s.image}`})]})})]})}var ne={on:["✓","in force"],off:["!","not in force"],note:["i","note"]},nn={Protections:function({actions:{box:e}}){return e.live?eA("div",{class:"nbs-grid",children:e.protections.map(({kind:e,title:n,detail:t})=>eA("div",{class:"nbs-item",children:[eA("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":ne[e][1],children:ne[e][0]}),eA("span",{children:n}),eA("span",{class:"nbs-dim",children:t})]}))}):eA(eG,{children:eV})},Variables:function({actions:e}){let{value:n,error:t}=eJ(e,"variables"),r=ev(null);n&&"rows"in n&&(r.current=n),e.box.live||(r.current=null);let o=r.current;return e.box.live?t||!o?eA(eG,{children:t||"They are listed when Python is idle."}):eA(F,{children:[n!==o&&eA("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),o.total>o.rows.length&&eA("div",{class:"nbs-note-line",children:["The first ",o.rows.length," of ",eE(o.total,"variable"),"."]}),eA(eZ,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:o.rows,empty:"No variables yet."})]}):eA(eG,{children:eV})},Files:function({actions:e}){let[n,t]=eb(""),[r,o]=eb(0),{value:i,error:s}=eJ(e,"folder",{path:n},r),a=ev(null);if(!e.box.live)return eA(eG,{children:eV});if(!i)return eA(eG,{children:s&&eA(F,{children:[s," ",eA(eY,{onClick:()=>t(""),children:"Back"})]})});let{parent:l,entries:c}=i;return eA(F,{children:[eA("div",{class:"nbs-row nbs-bar",children:[eA("span",{class:"nbs-place",children:eA(eQ,{text:i.shown})}),eA(eY,{onClick:()=>o(r+1),children:"Refresh"}),eA(eY,{onClick:()=>a.current?.click(),children:"Upload"}),eA("input",{type:"file",multiple:!0,hidden:!0,ref:a,onChange:n=>(async n=>{let t=[...n.files??[]];for(let r of(n.value="",t))if(!await e.attempt(()=>(async function(e,n,t){let{request:r,say:o}=e,i=await r("begin_upload",{folder:n,name:t.name,size:t.size}),s=!1,a=()=>s=!0;try{for(let e=0;e<t.size;e+=1048576){let n={done:e,total:t.size};if(o({text:`Uploading ${t.name}:`,tone:"plain",progress:n,stop:a}),await r("add_to_upload",{key:i,data:await function(e){return new Promise((n,t)=>{let r=new FileReader;r.onload=()=>n(String(r.result).replace(/^[^,]*,/,"")),r.onerror=()=>t(r.error),r.readAsDataURL(e)})}(t.slice(e,e+1048576))}),s)throw Error("Stopped.")}}catch(e){throw r("end_upload",{key:i,keep:!1}).catch(()=>void 0),e}return r("end_upload",{key:i,keep:!0},e=>o({text:`Writing ${t.name}:`,tone:"plain",progress:e}))})(e,i.path,r)))return})(n.currentTarget)})]}),i.total>c.length&&eA("div",{class:"nbs-note-line",children:["The first ",c.length.toLocaleString("en")," of ",i.total.toLocaleString("en"),"."]}),eA("ul",{class:"nbs-list",children:[null!==l&&eA("li",{children:eA("button",{type:"button",class:"nbs-entry","aria-label":"Up",onClick:()=>t(l),children:eA(eQ,{text:"../"})})}),c.map(n=>eA("li",{children:[n.folder?eA("button",{type:"button",class:"nbs-entry",onClick:()=>t(n.path),children:eA(eQ,{text:`${n.name}/`})}):eA("span",{class:"nbs-entry",children:[eA(eQ,{text:n.name}),eA("span",{class:"nbs-dim",children:eP(n.size)})]}),eA("button",{type:"button",class:"nbs-icon","aria-label":`Download ${n.name}`,title:"Copy it to the notebook's folder",onClick:()=>e.act(`Downloading ${n.name}…`,"download",{path:n.path}),children:eA("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:eA("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},n.path))]}),!i.total&&eA(eG,{children:"This folder is empty."})]})},Changes:function({actions:e}){let{box:n}=e;return n.project?n.live?eA(e5,{actions:e}):eA(eG,{children:eV}):eA(eG,{children:[eA("p",{children:"The sandbox has no project, so it sees none of your files."}),n.canUseFolder&&eA(eY,{title:"Give the sandbox a private copy of the notebook's folder",onClick:()=>e.act("Copying the folder…","use_folder"),children:"Use this folder"})]})},Jobs:function({actions:e}){let[n,t]=eb(0),{jobs:r}=e.box,o=r.find(e=>e.number===n)??r[0];return o?eA("div",{class:"nbs-run",children:[eA("ul",{class:"nbs-list nbs-short",children:r.map(e=>eA("li",{children:eA("button",{type:"button",class:"nbs-entry","aria-pressed":e===o,onClick:()=>t(e.number),children:[eA("span",{class:"nbs-line nbs-code",children:[e.number,": ",e.command]}),eA("span",{class:e.running?"nbs-on":"nbs-dim",children:e.state})]})},e.number))}),eA(e9,{actions:e,job:o},o.number)]}):eA(eG,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})},Environment:function({actions:{box:e}}){let n=e.live?[[eA("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return eA(eZ,{columns:{Name:"code",Value:"code wide"},rows:n,empty:eV})},History:function({actions:{box:e}}){return eA(eZ,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:e.history.map(e=>[eM(e.ended),e.kind,eA("span",{title:e.lines.join("\n"),children:e.lines.join(" ↵ ")}),eA(eX,{good:"ok"===e.result,children:e.result}),eN(e.elapsed)]),empty:"Nothing has run yet."})},Network:function({actions:{box:e}}){return eA(eZ,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:e.traffic.map(e=>[eM(e.time),eA(F,{children:[eA("div",{class:"nbs-code",children:e.host}),eA("div",{class:"nbs-dim",children:e.reason})]}),eA(eX,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${eP(e.sent)} / ${eP(e.received)}`]),empty:e.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})},Checkpoints:function({actions:e}){let[n,t]=eb(""),{value:r,error:o}=eJ(e,"checkpoints"),i=async()=>{await e.act("Saving…","save",{label:n})&&t("")};return eA(F,{children:[eA("div",{class:"nbs-row nbs-bar",children:[eA("input",{type:"text",placeholder:"Label of a new checkpoint","aria-label":"Label of a new checkpoint",value:n,onInput:e=>t(e.currentTarget.value),onKeyDown:e=>"Enter"===e.key&&!e.isComposing&&i()}),eA(eY,{title:"Keep the files, env, cwd and variables",onClick:i,children:"Save"})]}),eA("ul",{class:"nbs-list",children:r?.map(n=>eA("li",{class:"nbs-tall",children:[eA("div",{class:"nbs-place",children:[eA(eQ,{text:n.label}),eA("div",{class:"nbs-dim",children:[new Date(1e3*n.created).toLocaleString([],{dateStyle:"medium",timeStyle:"short"}),", ",eP(n.size),", ",eE(n.variables,"variable")]})]}),eA(eY,{onClick:()=>e.act("Loading…","load",{label:n.label}),children:"Load"})]},n.label))}),(o||r?.length===0)&&eA(eG,{children:o||"No checkpoints yet."})]})}},nt=[...Object.keys(nn),"Run"];function nr(e){let{actions:n,tab:t,setTab:r}=e,o=nn[t];return eA(F,{children:[eA("div",{class:"nbs-tabs",role:"tablist",onKeyDown:e=>{let n=nt.indexOf(t),o={ArrowRight:n+1,ArrowLeft:n-1,Home:0,End:-1}[e.key];if(void 0===o)return;e.preventDefault();let i=(o+nt.length)%nt.length;e.currentTarget.children[i].focus(),r(nt[i]??t)},children:nt.map(e=>eA("button",{type:"button",role:"tab","aria-selected":e===t,tabIndex:e===t?0:-1,onClick:()=>r(e),children:e}))}),eA("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,children:[o&&eA(o,{actions:n}),eA(e7,{actions:n,hidden:"Run"!==t})]})]})}var no={connecting:"Connecting to the kernel…",connected:"Waiting for the kernel…",absent:"This notebook has no sandbox yet. Run a cell that starts with %%sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function ni({place:e,children:n}){return eA("div",{class:`nbs-panel nbs-in-${e} tex2jax_ignore mathjax_ignore`,children:[eA("style",{children:e4}),n]})}function ns({link:e,place:n,kernel:t}){let[,r]=ef(e=>e+1,0),[o,i]=eb("Protections");em(()=>e.subscribe(()=>r(void 0)),[e]);let{state:s,presence:a}=e,l=void 0!==t&&(s?s.kernel!==t:"absent"===a),c=l?void 0:s?.sandbox,d=l?"gone":a;return eA(ni,{place:n,children:c?eA(na,{link:e,box:c,tab:o,setTab:i},`${s?.kernel} ${c.key}`):eA(eG,{children:[!l&&s?.problem||no[d],"gone"===d&&"output"===n&&" Run this cell again."]})})}function na(e){let n=function(e,n){let[t,r]=eb(null),[o,i]=eb(null),s=ev(null);eg(()=>()=>s.current?.answer(!1),[]);let a=e=>new Promise(n=>{s.current?.answer(!1),i(s.current={...e,answer:e=>{s.current=null,i(null),n(e)}})}),l=(t,r,o)=>e.request(t,r,{sandbox:n.key,ask:a,onProgress:o}),c=async e=>{try{let n=await e();return r(n?.text?{text:n.text,tone:n.warning?"warning":"plain"}:null),!0}catch(e){return r(e instanceof $?null:{text:j(e),tone:"error"}),!1}};return{link:e,box:n,report:t,asking:o,say:r,request:l,attempt:c,act:(e,n,t)=>{r({text:e,tone:"plain"});let o=n=>r({text:e,tone:"plain",progress:n});return c(()=>l(n,t,o))}}}(e.link,e.box);return eA(F,{children:[eA(e8,{actions:n}),eA(nr,{actions:n,tab:e.tab,setTab:e.setTab}),eA(e0,{actions:n})]})}var nl="application/vnd.nb-sandbox.panel+json",nc=class extends S.Widget{constructor(e){super(),this.withoutNotebook=e,this.model=null,this.id="nb-sandbox-sidebar",this.title.icon=eU,this.title.caption="Sandbox",this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","Sandbox"),this.follow(null)}follow(e){this.model?.link.watch(!1),this.model=e,e?.link.watch(this.isVisible),eo(e?eA(ns,{link:e.link,place:"sidebar"}):eA(ni,{place:"sidebar",children:eA(eG,{children:this.withoutNotebook})}),this.node)}onActivateRequest(){this.node.querySelector('[role="tab"][aria-selected="true"]')?.focus()}onAfterShow(){this.model?.link.watch(!0)}onAfterAttach(){this.model?.link.watch(this.isVisible)}onAfterHide(){this.model?.link.watch(!1)}},nd=class extends S.Widget{constructor(e){super(),this.context=e,this.node.dataset.lmSuppressShortcuts="true"}async renderModel(e){let n=e.data[nl];this.disconnect?.();let[t,r]=eO(this.context);this.disconnect=r;let o=String(n?.kernel),i=!1;t.subscribe(()=>{i!==(t.state?.kernel===o)&&(i=!i,t.watch(i,String(n?.sandbox)))}),eo(eA(ns,{link:t,place:"output",kernel:o}),this.node)}dispose(){this.disconnect?.(),eo(null,this.node),super.dispose()}},nu="Sandbox",nh={id:"nb-sandbox:sidebar",description:"Shows the current notebook's sandbox, and marks the cells that ran in it.",autoStart:!0,requires:[x.INotebookTracker],optional:[g.ICommandPalette,f.ILayoutRestorer],activate(e,n,t,r){let o="on"===v.PageConfig.getOption("nbSandboxRelay"),i=new nc(o?"Open a notebook to see its sandbox.":"Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar."),s=new WeakMap,a=e=>{var n;let t=new ez(e);s.set(e,t),new eL(t),e.content.rendermime.addFactory((n=e.sessionContext,{safe:!0,mimeTypes:[nl],createRenderer:()=>new nd(n)}),-20)},l=()=>{let e=n.currentWidget;e&&!s.has(e)&&a(e),i.follow((e&&s.get(e))??null)};o&&(n.forEach(a),n.widgetAdded.connect((e,n)=>s.has(n)||a(n)),n.currentChanged.connect(l),l()),e.shell.add(i,"right",{rank:300}),r?.add(i,i.id),e.commands.addCommand("nb-sandbox:show",{label:"Sandbox Sidebar",execute:()=>e.shell.activateById(i.id)}),t?.addItem({command:"nb-sandbox:show",category:nu})}},np={id:"nb-sandbox:plugin",description:"Puts %%sandbox on cells, and takes it off.",autoStart:!0,requires:[x.INotebookTracker],optional:[g.ICommandPalette],activate(e,n,t){let r="nb-sandbox:toggle",o=()=>{var e;let t=n.currentWidget,r=t?.sessionContext.session?.kernel?.name===eq;return t&&!r?(e=t.content).widgets.filter(n=>e.isSelectedOrActive(n)).map(e=>e.model).filter(e=>"code"===e.type&&!1!==e.getMetadata("editable")):[]},i=()=>e.commands.notifyCommandChanged(r);e.commands.addCommand(r,{label:"Run Selected Cells in the Sandbox",caption:"Put %%sandbox on the selected cells, or take it off",icon:e=>e.toolbar?eU:void 0,isEnabled:()=>o().length>0,isToggled:()=>eK(o()),execute:()=>{!function(e){let n=eK(e);for(let t of e){let e=t.sharedModel.getSource(),r=D(e);if(n)eB.set(t,`${r.trim()}
`),t.sharedModel.updateSource(0,r.length,I(e)?"%%bash\n":"");else if(!r){let n=eF.exec(e)?.[0]??"",r=eB.get(t),o=void 0!==r&&I(r)===!!n?r:n?"%%sandbox bash\n":"%%sandbox\n";t.sharedModel.updateSource(0,n.length,o)}}}(o()),i()}}),n.activeCellChanged.connect(i),n.selectionChanged.connect(i),n.widgetAdded.connect((e,n)=>n.sessionContext.kernelChanged.connect(i)),t?.addItem({command:r,category:nu})}},n_={id:"nb-sandbox:colours",description:"Colours %%sandbox bash cells as bash.",autoStart:!0,requires:[m.IEditorExtensionRegistry,m.IEditorLanguageRegistry],activate(e,n,t){let r,o,i,s=(o=r=[],i=t.getLanguage("text/x-sh").then(e=>{o=e?.support?y.Prec.highest(e.support):r}),()=>{let e=new y.Compartment,n=(n,t)=>{let i=I(t.sliceString(0,2e3))?o:r;return e.get(n)===i?null:{effects:e.reconfigure(i)}};return[e.of(r),y.EditorState.transactionExtender.of(e=>e.docChanged?n(e.startState,e.newDoc):null),k.ViewPlugin.define(e=>(i.then(()=>{let t=n(e.state,e.state.doc);t&&e.dispatch(t)}),{}))]});n.addExtension({name:"nb-sandbox-bash",factory:({inline:e})=>e?m.EditorExtensionRegistry.createImmutableExtension(s()):null})}},nb={id:"nb-sandbox:opener",description:"Opens a notebook in the sandboxed kernel from the file browser.",autoStart:!0,optional:[w.IFileBrowserFactory,g.ICommandPalette],activate(e,n,t){let r=()=>[...n?.tracker.currentWidget?.selectedItems()??[]].filter(e=>"notebook"===e.type).map(e=>e.path);e.commands.addCommand("nb-sandbox:open",{label:"Open in a Sandbox",icon:eU.bindprops({stylesheet:"menuItem"}),isEnabled:({path:e})=>"string"==typeof e||r().length>0,execute:async({path:n})=>{try{for(let t of"string"==typeof n?[n]:r())await async function(e,n){let{sessions:t,kernelspecs:r}=e.serviceManager;if(await r.refreshSpecs(),!r.specs?.kernelspecs[eq])throw Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup");await t.refreshRunning();let o=v.PathExt.basename(n),i=[...t.running()].find(e=>e.path===n),s=i&&i.kernel?.name!==eq,a=`${o} has a kernel outside the sandbox. End it, and lose its variables?`;if(s&&!await eD({text:a,verb:"End it"}))return;let l=i?t.connectTo({model:i}):await t.startNew({path:n,name:o,type:"notebook",kernel:{name:eq}}),c=s?await l.changeKernel({name:eq}):l.kernel;if(c?.name!==eq)throw l.dispose(),Error(`${o} was given another kernel than the sandboxed one, so it was not opened.`);await t.refreshRunning(),await new Promise(e=>{(async function(e,n){let t=new eH,r=g.Notification.emit("Starting the sandboxed kernel…","in-progress",{autoClose:!1});t.follow(e);try{let e=await function(e){return e.watch(!0),new Promise(n=>{window.setTimeout(()=>n(!1),3e4),e.subscribe(()=>{(e.state?.sandbox||e.state?.problem)&&n(e.state.sandbox?.canUseFolder??!1)})})}(t.link);if(g.Notification.dismiss(r),!e)return;await t.link.request("use_folder",{},{ask:e=>eD(e,"Not now").finally(n)})}catch(e){e instanceof $||g.Notification.warning(j(e),{autoClose:!1})}finally{t.dispose()}})(c,e).finally(()=>{e(),l.dispose()})}),await e.commands.execute("docmanager:open",{path:n,factory:"Notebook"})}(e,t)}catch(e){await (0,g.showErrorMessage)("Can't open it in a sandbox",j(e))}}}),t?.addItem({command:"nb-sandbox:open",category:nu})}};document.head.append(Object.assign(document.createElement("style"),{textContent:"#nb-sandbox-sidebar {\n  min-width: 290px !important;\n  background: var(--jp-layout-color1);\n}\n.jp-Cell {\n  --nbs-mark: var(--jp-success-color1);\n}\n.nbs-sandboxed > .jp-Cell-inputWrapper {\n  position: relative;\n  overflow: visible;\n}\n.nbs-sandboxed .jp-InputArea-editor {\n  box-shadow: -3px 0 0 var(--nbs-mark);\n}\n/* On the bottom edge, where it hides no code. The cell's toolbar covers the top. */\n.nbs-cell-mark {\n  position: absolute;\n  right: 6px;\n  bottom: -8px;\n  z-index: 1;\n  padding: 0 6px;\n  border-radius: 3px;\n  background: #2e7d32;\n  color: #fff;\n  pointer-events: none;\n  font: var(--jp-ui-font-size0) / 13px var(--jp-ui-font-family);\n  font-variant-numeric: tabular-nums;\n}\n.nbs-offers {\n  display: flex;\n  flex-wrap: wrap;\n  align-items: center;\n  gap: 6px;\n  overflow: visible;\n  margin: 4px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));\n  color: var(--jp-ui-font-color2);\n  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);\n}\n.nbs-offers button.jp-mod-styled {\n  height: auto;\n  min-height: 26px;\n  border-radius: 3px;\n  line-height: 1.3;\n  letter-spacing: 0;\n  overflow-wrap: anywhere;\n  cursor: pointer;\n}\n.nbs-offers button:disabled {\n  opacity: 0.5;\n}\n.nbs-offers button:focus-visible {\n  outline: 2px solid var(--jp-ui-font-color1);\n  outline-offset: 1px;\n}\n.nbs-failed {\n  color: var(--jp-error-color1);\n}\n.jp-Dialog-body.nbs-question {\n  max-width: 560px;\n  line-height: 1.6;\n  white-space: pre-wrap;\n  overflow-wrap: anywhere;\n}\n"})),t.d(n,{},{default:[nh,np,n_,nb]})}}]);