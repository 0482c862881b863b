"use strict";(self.rspackChunknb_sandbox=self.rspackChunknb_sandbox||[]).push([[590],{509(e,n,t){t.r(n);var o,r,i,s,a,l,c,d,u,h,p,_,b,f=t(860),g=t(331),m=t(994),v=t(832),w=t(160),x=t(879),y=t(424),k=t(377),C=t(712),S=t(660),T=t(205),$=class extends Error{};function P(e){return e instanceof Error?e.message:String(e)}var j=class{constructor(e){this.send=e,this.presence="connecting",this.state=null,this.listeners=new Set,this.pending=new Map,this.prefix=Math.random().toString(36).slice(2),this.count=0,this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,n])=>e.includes(n.op)).map(([e])=>e)}watch(e,n=this.watching.sandbox){this.watching={on:e,sandbox:n},"connected"===this.presence&&this.request("watch",this.watching).catch(()=>void 0)}async request(e,n={},t={}){let o=[];for(;;){let r=await this.exchange(e,n,o,t);if(void 0!==r.error)throw Error(r.error);if(!r.question)return r.value;if(!await t.ask?.(r.question))throw new $;o.push(r.question.text)}}receive(e){if("turn"!==e.type){if("state"===e.type)this.takeState(e.state);else if("accepted"===e.type||"reply"===e.type){let n=this.pending.get(e.id);if(!n)return;window.clearTimeout(n.timer),n.isHeldUp=!1,"reply"===e.type&&(this.pending.delete(e.id),n.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if("connected"===this.presence){if(1!==e.protocol){this.presence="mismatch";return}for(let[n,t]of(this.state=e.problem?e:{sandbox:this.state?.sandbox,...e},Object.entries(e.progress)))this.pending.get(n)?.onProgress?.(t)}}takePresence(e){for(let[n,t]of(this.presence="absent"===e&&"gone"===this.presence?"gone":e,this.state=null,this.pending))window.clearTimeout(t.timer),t.resolve({type:"reply",id:n,error:"The connection to the kernel has ended."});this.pending.clear(),"connected"===e&&this.watch(this.watching.on)}exchange(e,n,t,{sandbox:o,onProgress:r}){let i=`${this.prefix}-${++this.count}`;return"connected"!==this.presence?Promise.resolve({type:"reply",id:i,error:"The kernel is not connected."}):new Promise(s=>{let a={op:e,resolve:s,onProgress:r,timer:window.setTimeout(()=>{a.isHeldUp=!0,this.notify()},800),isHeldUp:!1};this.pending.set(i,a),this.send({id:i,op:e,args:n,sandbox:o,agreed:t}),this.notify()})}notify(){for(let e of[...this.listeners])e()}},N=/^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/,M=/(?:[^\s'"]|'[^']*'|"[^"]*")+/g,E=/^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;function D(e){return N.exec(e)?.[0]??""}function I(e){let n="";for(let t of N.exec(e)?.[1]?.match(M)??[]){if(t.startsWith("#"))break;if(!(E.test(n)||n.endsWith(","))&&("bash"===t||"sh"===t))return!0;n=t}return!1}var W=Symbol.for("pv"),L={},R=[],U=/^m(i|n|o|s|text|space)$/,H=Array.isArray,A=R.slice,q=Object.assign;function O(e){e&&e.parentNode&&e.remove()}function z(e,n,t,i,s){var a={type:e,props:n,key:t,ref:i,__k:null,__:null,__b:0,__e:null,__c:null,constructor:W,__v:s||++r,__i:-1,__u:0};return!s&&o.vnode&&o.vnode(a),a}function F(e){return e.children}function B(e,n){this.props=e,this.context=n,this.__g=0}function J(e,n){if(null!=n){for(var t;n<e.__k.length;n++)if((t=e.__k[n])&&t.__e)return t.__e;if("function"!=typeof e.type||e.props.__P)return null}return e.__&&J(e.__,e.__i+1)}function K(e){(8&e.__g||(e.__g|=8,i.push(e),a++))&&s==o.debounceRendering||((s=o.debounceRendering)||queueMicrotask)(V)}function V(){try{for(var e,n,t,r,c,d,u,h=1;i.length;)if(o.__k&&o.__k(),i.length>h&&i.sort(l),e=i.shift(),h=i.length,e&&8&e.__g&&(c=e.__P)&&(r=(n=e.__v).__e,d=[],u=[],(t=q({constructor:W},n)).__v=n.__v+1,o.vnode&&o.vnode(t),X(c,t,n,e.__n,c.namespaceURI,32&n.__u?[r]:null,d,r||J(n),32&n.__u,u),t.__v=n.__v,t.__.__k[t.__i]=t,ee(d,t,u),n.__=n.__e=null,t.__e!=r))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(e){return e&&(t.__e=e.__e)})}finally{(a=i.length)&&(s||queueMicrotask)(V)}}function G(e,n,t,o,r,i,s,a,l,c,d){var u,h,p,_,b,f,g,m=o.__k||R;for(H(n)||(n=[n]),l=function(e,n,t,o,r){var i,s,a,l,c,d,u,h,p,_=t.length,b=_,f=0,g=0,m=e.__k=Array(r);for(i=0;i<r;i++)null!=(s=n[i])&&"boolean"!=typeof s&&"function"!=typeof s?("object"!=typeof s||s.constructor===String?s=m[i]=z(null,s):H(s)?s=m[i]=z(F,{children:s}):s.constructor===W&&s.__b?s=m[i]=z(s.type,s.props,s.key,s.ref,s.__v):m[i]=s,l=i+f,s.__=e,s.__b=e.__b+1,a=null,~(c=s.__i=function(e,n,t,o){var r,i=e.key,s=e.type,a=n[t],l=a&&!(2&a.__u);if(null===a&&null==i||l&&i==a.key&&s==a.type)return t;if(o>+!!l){for(r=t-1;r>=0;r--)if((a=n[r])&&!(2&a.__u)&&i==a.key&&s==a.type)return r;for(r=t+1;r<n.length;r++)if((a=n[r])&&!(2&a.__u)&&i==a.key&&s==a.type)return r}return -1}(s,t,l,b))&&(b--,(a=t[c])&&(a.__u|=2)),a&&a.__v?(s.__u|=16,c==l-1?f--:c==l+1?f++:c!=l&&(c>l?f--:f++,g=1)):(~c||(r>_?f--:r<_&&f++),"function"!=typeof s.type&&(s.__u|=4))):m[i]=null;if(g){for(d=[],u=[],i=0;i<r;i++)if((s=m[i])&&16&s.__u){for(f=0,h=d.length;f<h;)d[p=f+h>>1]<s.__i?f=p+1:h=p;d[f]=s.__i,u[i]=f+1}for(f=d.length;i--;)u[i]&&(u[i]==f?f--:m[i].__u|=4)}if(b)for(i=0;i<_;i++)(a=t[i])&&!(2&a.__u)&&(a.__e==o&&(o=J(a)),et(a,a));return o}(t,n,m,l,f=n.length),u=0;u<f;u++)null!=(p=t.__k[u])&&(h=~p.__i&&m[p.__i]||L,p.__i=u,g=X(e,p,h,r,i,s,a,l,c,d),_=p.__e,(h.ref!=p.ref||8&h.__u)&&(h.ref&&en(h.ref,null,p,h),p.ref&&d.push(p.ref,p.__c||_,p)),b=b||_,!(4&p.__u)||p.__v&&l&&l==h.__e&&"function"==typeof p.type?"function"==typeof p.type&&void 0!==g?l=g:_&&(l=_.nextSibling):l=function e(n,t,o,r){var i,s,a,l,c;if("function"==typeof n.type){if(n.props.__P)return t;if(i=n.__k)for(s=0;s<i.length;s++)(a=i[s])&&(a.__=n,t=e(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=J(n))&&!t.parentNode&&(t=null),l=n.__e,c=t;c&&8==c.nodeType;)c=c.nextSibling;for(l!=c&&(!r&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&8==t.nodeType&&!t.data.startsWith("$s"););return t}(p,l,e,!h.__v),h.__&&(h.__=h.__e=null),p.__u&=-21);return t.__e=b,l}function Y(e,n,t){null==t&&(t=""),"-"==n[0]?e.setProperty(n,t):e[n]=t}function Q(e,n,t,r,i){var s,a,l;if("style"==n)if("string"==typeof t)e.style.cssText=t;else{if("string"==typeof r&&(e.style.cssText=r=""),r)for(n in r)t&&n in t||Y(e.style,n);if(t)for(n in t)r&&t[n]===r[n]||Y(e.style,n,t[n])}else if("o"==n[0]&&"n"==n[1]){"function"!=typeof t&&(t=null),(e.__e||(e.__e={}))[n]=t,t&&"function"==typeof r||(a=h[n]||(h[n]=(l=n,function(e){var n=this.__e;if(n){if(n=n[l],null==e[c])e[c]=u++;else if(e[c]<this.__a[l])return;return n(o.event?o.event(e):e)}})),(e.__a||(e.__a={}))[n]=u,s=n!=(n=n.replace(d,"$1")),(n=n.slice(2))[0]<"a"&&(n=n.toLowerCase()),t?e.addEventListener(n,a,s):e.removeEventListener(n,a,s))}else{if("http://www.w3.org/2000/svg"==i)n=n.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if("width"!=n&&"height"!=n&&"href"!=n&&"list"!=n&&"form"!=n&&"tabIndex"!=n&&"download"!=n&&"rowSpan"!=n&&"colSpan"!=n&&"role"!=n&&"popover"!=n&&n in e)try{return void(e[n]=null==t?"":t)}catch(e){}if("function"==typeof t)return;null==t||!1===t&&"-"!=n[4]?e.removeAttribute(n):e.setAttribute(n,"popover"==n&&1==t?"":t)}}function X(e,n,t,r,i,s,a,l,c,d){var u,h,p,_,b,f,g,m,v,w,x,y,k,C,S,T,$,P,j=n.type;if(n.constructor!==W)return null;128&t.__u&&(c=32&t.__u,u=t.__c.__z)&&(n.__u|=c,h=s=[],8==u.nodeType?l=Z(u,s):s.push(u),l=s[0]||l),(u=o.__b)&&u(n);e:if("function"==typeof j){p=a.length;try{if(m=n.props,v=(u=j.prototype)&&u.render,w=(u=j.contextType)&&r[u.__c],x=u?w?w.props.value:u.__:r,(_=t.__c)?(n.__c=_,2&_.__g&&(_.__g|=1)):(v?n.__c=_=new j(m,x):(n.__c=_=new B(m,x),_.constructor=j,_.render=eo),w&&w.sub(_),_.state||(_.state={}),_.__n=r,_.__g|=8,_.__h=[],_.__k=[]),v&&(_.__s||(_.__s=_.state),j.getDerivedStateFromProps&&(_.__s==_.state&&(_.__s=q({},_.__s)),q(_.__s,j.getDerivedStateFromProps(m,_.__s)))),b=_.props,f=_.state,_.__v=n,t.__c){if(m!==b&&v&&!j.getDerivedStateFromProps&&_.componentWillReceiveProps&&_.componentWillReceiveProps(m,x),n.__v==t.__v&&!(8&_.__g)||!(4&_.__g)&&_.shouldComponentUpdate&&!1===_.shouldComponentUpdate(m,_.__s,x)){n.__v!=t.__v&&(_.props=m,_.state=_.__s,_.__g&=-9),n.__e=t.__e,n.__k=t.__k,n.__k.some(function(e){e&&(e.__=n)}),R.push.apply(_.__h,_.__k),_.__k=[],_.__h.length&&a.push(_),l=J(t);break e}_.componentWillUpdate&&_.componentWillUpdate(m,_.__s,x),v&&_.componentDidUpdate&&_.__h.push(function(){_.componentDidUpdate(b,f,g)})}else v&&!j.getDerivedStateFromProps&&_.componentWillMount&&_.componentWillMount(),v&&_.componentDidMount&&_.__h.push(_.componentDidMount);_.context=x,_.props=m,_.__P=e,_.__g&=-5,y=o.__r,k=v?1:25;do _.__g&=-9,y&&y(n),u=_.render(_.props,_.state=_.__s,_.context);while(8&_.__g&&--k);v&&(R.push.apply(_.__h,_.__k),_.__k=[]),_.state=_.__s,_.getChildContext&&(r=q({},r,_.getChildContext())),v&&t.__c&&_.getSnapshotBeforeUpdate&&(g=_.getSnapshotBeforeUpdate(b,f)),C=u&&u.type===F&&null==u.key?u.props.children:u,m.__P&&(u=l,i=(e=m.__P).namespaceURI,c=s=null,t.props&&t.props.__P!=e&&(t.__k.some(function(e){e&&et(e,e)}),t.__k=null),l=t.__k&&J(t,0)),l=G(e,C,n,t,r,i,s,a,l,c,d),m.__P&&(n.__e=null,l=u),n.__u&=-161,h&&h.some(O),_.__h.length&&a.push(_),1&_.__g&&(_.__g&=-4)}catch(e){if(a.length=p,n.__v=null,c||s)if(e&&e.then){if(n.__u|=128|c,s){for(~($=s.indexOf(l||void 0))||($=s.length);(P=s[$-1])&&8==P.nodeType;)$--;for(;$<s.length;$++)if(P=s[$])if(s[$]=null,S){if(P==T)break}else{if(8!=P.nodeType)break;P.data.startsWith("$s")&&(T=Z(S=P))}}if(!S){for(;l&&8==l.nodeType&&l.nextSibling;)l=l.nextSibling;S=l}(u=Z(S=n.__c.__z||(n.__c.__z=S)))?(n.__e=S,l=u):n.__e=l,l=l&&l.nextSibling}else s&&s.some(O);else n.__e=t.__e;n.__k||(n.__k=t.__k||[]),n.__k.some(function(e){e&&(e.__=n)}),e&&e.then||function e(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(e))}(n),(u=t.__c)&&u.__v!=n&&((n.__c=u).__v=n),o.__e(e,n,t)}}else l=n.__e=function(e,n,t,r,i,s,a,l,c,d){var u,h,p,_,b,f,g,m,v=t.props||L,w=n.props,x=n.type;if("svg"==x?i="http://www.w3.org/2000/svg":"math"==x?i="http://www.w3.org/1998/Math/MathML":i||(i="http://www.w3.org/1999/xhtml"),s){for(u=0;u<s.length;u++)if((b=s[u])&&(x?b.localName==x:3==b.nodeType)){e=b,s[u]=null;break}}if(!e){if(m=d.ownerDocument||document,!x)return m.createTextNode(w);e=m.createElementNS(i,x,w.is?w:d),l&&(o.__m&&o.__m(n,s),l=!1),s=null}if(x){if(d="template"==x&&e.content||e,s="textarea"==x&&null!=w.defaultValue?null:s&&A.call(d.childNodes),!l&&s)for(v={},u=0;u<e.attributes.length;u++)v[(b=e.attributes[u]).name]=b.value;for(u in v)b=v[u],"dangerouslySetInnerHTML"==u?p=b:"children"==u||u in w||"value"==u&&"defaultValue"in w||"checked"==u&&"defaultChecked"in w||Q(e,u,null,b,i);for(u in w)b=w[u],"children"==u?_=b:"dangerouslySetInnerHTML"==u?h=b:"value"==u?f=b:"checked"==u?g=b:l&&"function"!=typeof b||v[u]===b||Q(e,u,b,v[u],i);h?(l||p&&(h.__html==p.__html||h.__html==e.innerHTML)||(e.innerHTML=h.__html),n.__k=[]):(p&&(e.textContent=""),("foreignObject"==x||"http://www.w3.org/1998/Math/MathML"==i&&U.test(x))&&(i="http://www.w3.org/1999/xhtml"),G(d,_,n,t,r,i,s,a,s?s[0]:t.__k&&J(t,0),l,c),s&&s.some(O)),l&&"textarea"!=x||(u="value","progress"==x&&null==f?e.removeAttribute(u):null==f||f===e[u]&&("progress"!=x||f)||Q(e,u,f,v[u],i),u="checked",null!=g&&g!=e[u]&&Q(e,u,g,v[u],i))}else v===w||l&&e.data==w||(e.data=w);return e}(t.__e,n,t,r,i,s,a,c,d,e);return(u=o.diffed)&&u(n),l}function Z(e,n){if(e&&8==e.nodeType&&e.data.startsWith("$s"))for(var t=1;e=e.nextSibling;){if(8==e.nodeType){if(e.data.startsWith("$s"))t++;else if(e.data.startsWith("/$s")&&!--t)return e}n&&n.push(e)}}function ee(e,n,t){for(var r=0;r<t.length;)en(t[r++],t[r++],t[r++]);o.__c&&o.__c(n,e),e.some(function(n){try{e=n.__h,n.__h=[],e.some(function(e){e.call(n)})}catch(e){o.__e(e,n.__v)}})}function en(e,n,t,r){try{"function"==typeof e?n?n.__x=e(n)||1:r&&(r=r.__c||r.__e)&&(n=r.__x)&&(r.__x=null,"function"==typeof n?n():e(null)):e.current=n}catch(e){o.__e(e,t)}}function et(e,n,t){var r,i,s,a;if(o.unmount&&o.unmount(e),(r=e.ref)&&(!r.current||r.current==e.__e)&&en(r,null,n,e),r=e.__c){if(r.componentWillUnmount)try{r.componentWillUnmount()}catch(e){o.__e(e,n)}r.__P=r.__n=null}if(r=e.__k)for(a=0;a<r.length;a++)r[a]&&et(r[a],n,"function"!=typeof e.type||t&&!e.props.__P);t||((r=e.__c)&&(r=r.__z)&&(i=Z(r,s=[]))&&(r==e.__e&&s.some(O),O(i),O(r)),O(e.__e)),e.__e=e.__c=e.__=null}function eo(e,n,t){return this.constructor(e,t)}function er(e,n){var t,r,i,s;o.__&&o.__(e,n),9==n.nodeType&&(n=n.documentElement),r=(t=e&&32&e.__u)?null:n.__k,n.__k=z(F,{children:[e]}),i=[],s=[],X(n,n.__k,r||L,L,n.namespaceURI,r?null:n.firstChild?A.call(n.childNodes):null,i,r?r.__e:n.firstChild,t,s),ee(i,n.__k,s),n.__k.props.children=null}o={__e:function(e,n,t,o){for(var r,i,s;n=n.__;)if((r=n.__c)&&(n=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(e)),r.componentDidCatch&&(r.componentDidCatch(e,o||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(n){e=n}}throw a=0,e}},r=0,B.prototype.setState=function(e,n){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),"function"==typeof e&&(e=e(q({},t),this.props)),e&&(q(t,e),this.__v&&(n&&this.__k.push(n),K(this)))},B.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),K(this))},B.prototype.render=F,i=[],a=0,l=function(e,n){return e.__v.__b-n.__v.__b},c=Symbol(),d=/(PointerCapture)$|Capture$/i,u=0,h={};var ei=Object.is,es=0,ea=[],el=[],ec=o,ed=ec.__r,eu=ec.diffed,eh=ec.__c,ep=ec.unmount;function e_(e){var n=p++;ec.__h&&ec.__h(_,n,es||e),es=0;var t=_.__H||(_.__H={__:[],__h:[]});return t.__[n]||(t.__[n]={})}function eb(e){return es=1,ef(e$,e)}function ef(e,n,t){var o,r=e_(2);return r.t=e,r.__c||(r.__=[t?t(n):e$(void 0,n),function(e){var n=(r.__N||r.__)[0],t=r.t(n,e);ei(n,t)||(r.__N=[t,r.__[1]],r.__c.setState({}))}],r.__c=_,_.__f||(_.__f=!0,_.shouldComponentUpdate=(o=_.shouldComponentUpdate,function(e,n,t){var r=this.__H;if(!r)return!0;var i=!1,s=this.props!=e;if(r.__.some(function(e){e.__N&&(i=!0,ei(e.__[0],e.__N[0])||(s=!0))}),o){var a=o.call(this,e,n,t);return i?a||s:a}return!i||s}))),r.__}function eg(e,n){var t=e_(3);!ec.__s&&eT(t.__H,n)&&(t.__P=!0,t.__=e,t.u=n,_.__H.__h.push(t))}function em(e,n){var t=e_(4);!ec.__s&&eT(t.__H,n)&&(t.__P=!1,t.__=e,t.u=n,_.__h.push(t))}function ev(e){var n,t,o;return es=5,n=function(){return{current:e}},t=[],eT((o=e_(7)).__H,t)&&(o.__=n(),o.__H=t),o.__}function ew(e){for(var n,t=[];n=el.shift();)try{eC(n)}catch(o){e?ec.__e(o,{__:(n=n.__P)&&n.__v}):(n.__c=function(){throw o},t.push(n))}el=t}function ex(){var e;do for(ew(1);e=ea.shift();){var n=e.__H;if(e.__P&&n)try{n.__h.some(eC),n.__h.some(eS),n.__h=[]}catch(t){n.__h=[],ec.__e(t,e.__v)}}while(el.length)}ec.__k=ew,ec.__r=function(e){ed&&ed(e);var n=e.__c,t=n.__H;t&&(_==n?n.__h=[]:(t.__h.some(eC),t.__h.some(eS)),t.__h=[],t.__.some(function(e){e.__N&&(e.__=e.__N),e.u=e.__N=void 0})),_=n,p=0},ec.diffed=function(e){eu&&eu(e);var n=e.__c;n&&n.__H&&(n.__H.__h.length&&ek(ea.push(n)),n.__H.__.some(function(e){e.u&&(e.__H=e.u)})),_=null},ec.__c=function(e,n){n.some(function(e){try{e.__h.some(eC),e.__h=e.__h.filter(function(e){return!e.__||eS(e)})}catch(n){e.__h=[function(){throw n}]}}),eh&&eh(e,n)},ec.unmount=function(e){ep&&ep(e);var n,t,o=e.__c;o&&o.__H&&(o.__H.__.some(function(o){try{if(o.__P&&o.__c){if(void 0===t){for(t=e.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}o.__P=t,ek(el.push(o))}else eC(o)}catch(e){n=e}}),o.__H=void 0,n&&ec.__e(n,o.__v))};var ey="function"==typeof requestAnimationFrame;function ek(e){1!=e&&b==ec.requestAnimationFrame||((b=ec.requestAnimationFrame)||function(e){var n=function(){clearTimeout(t),ey&&cancelAnimationFrame(o),setTimeout(e)},t=setTimeout(n,35),o=ey&&requestAnimationFrame(n)})(ex)}function eC(e){var n=e.__c;"function"==typeof n&&(e.__c=void 0,n())}function eS(e){e.__c=e.__()}function eT(e,n){return!e||e.length!=n.length||n.some(function(n,t){return!ei(n,e[t])})}function e$(e,n){return"function"==typeof n?n(e):n}function eP(e){return String(e<10?Math.round(10*e)/10:Math.round(e))}function ej(e){let[n,t]=[e,"B"];for(let e of["kB","MB","GB","TB"]){if(n<1e3)break;[n,t]=[n/1024,e]}return`${eP(n)} ${t}`}function eN(e){return e>0&&e<.9995?`${Math.round(1e3*e)} ms`:`${eP(e)} s`}function eM(e){return new Date(1e3*e).toLocaleTimeString([],{hourCycle:"h23"})}function eE(e,n,t=`${n}s`){return`${e.toLocaleString("en")} ${1===e?n:t}`}async function eD({text:e,verb:n},t="Cancel"){let o=new S.Widget;o.addClass("nbs-question"),o.node.textContent=e;let r=[g.Dialog.cancelButton({label:t}),g.Dialog.warnButton({label:n})];return(await (0,g.showDialog)({title:"nb-sandbox asks",body:o,buttons:r,defaultButton:0})).button.accept}var eI=Symbol.for("pv"),eW=0;function eL(e,n,t,r,i,s){n||(n={});var a,l,c=n;if("ref"in c&&"function"!=typeof e)for(l in c={},n)"ref"==l?a=n[l]:c[l]=n[l];var d={type:e,props:c,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:eI,__v:--eW,__i:-1,__u:0};return(i||s)&&(d.__source=i,d.__self=s),o.vnode&&o.vnode(d),d}var eR=class{constructor(e){this.model=e,this.decorations=new WeakMap,this.isDue=!1;let{panel:n,link:t}=e,o=()=>this.draw(),r=(e,{notebook:t})=>{t===n.content&&o()},i=t.subscribe(o);x.NotebookActions.executed.connect(r),n.content.cellInViewportChanged.connect(o),n.disposed.connect(()=>{i(),x.NotebookActions.executed.disconnect(r)})}draw(){let{panel:e,link:n}=this.model,t=new Map(n.state?.cells.map(e=>[e.id,e]));for(let n of e.content.widgets){if(!(n instanceof C.CodeCell)||n.isPlaceholder())continue;let e=this.decorations.get(n)?.run,o=t.get(n.model.id)??(e&&{...e,running:!1,offers:[]});if(!o)continue;let r=t.has(o.id)||null!==n.model.executionCount?o:{...o,count:-1},i=r.running||r.count===n.model.executionCount;(i||e)&&this.decorate(n,r,i)}}decorate(e,n,t){let o=this.decorations.get(e)??this.attach(e,n),{mark:r,bar:i}=o,s=JSON.stringify(o.run.offers)===JSON.stringify(n.offers),a=t&&n.offers.length>0,l=n.running&&n.clock?`sandbox \xb7 ${function({elapsed:e,limit:n}){return`${Math.floor(e)} s${n?` of ${eN(n)}`:""}`}(n.clock)}`:"sandbox";o.run=n,e.toggleClass("nbs-sandboxed",t),r.hidden=!t,r.textContent!==l&&(r.textContent=l),s&&!a===i.isHidden||(i.setHidden(!a),er(a?eL(eU,{model:this.model,cell:e,run:n}):null,i.node))}attach(e,n){let t=document.createElement("span");t.className="nbs-cell-mark",t.title="This cell ran in a sandbox",e.inputArea?.parent?.node.append(t);let o=new S.Widget;o.addClass("nbs-offers"),o.hide(),e.layout.addWidget(o),e.model.stateChanged.connect((e,{name:n})=>"executionCount"===n&&this.drawSoon());let r={run:n,mark:t,bar:o};return this.decorations.set(e,r),r}drawSoon(){this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.model.panel.isDisposed||this.draw()}))}};function eU({model:e,cell:n,run:t}){let[o,r]=eb(!1),[i,s]=eb("");return eL(F,{children:[t.offers.map(({key:i,label:a})=>eL("button",{type:"button",class:"jp-mod-styled jp-mod-accept",disabled:o,onClick:()=>(async o=>{r(!0),s("");try{let r={cell:t.id,key:o},i=await e.link.request("take_offer",r,{ask:eD});i.text&&g.Notification.info(i.text,{autoClose:8e3});let s=n.model.sharedModel,a=D(s.getSource());if(!a&&e.needsHeader)return;i.header&&s.updateSource(0,a.length,`${i.header}
`);let{content:l,sessionContext:c}=e.panel;l.deselectAll(),l.activeCellIndex=l.widgets.indexOf(n),l.activeCell===n&&x.NotebookActions.run(l,c)}catch(e){e instanceof $||s(P(e))}finally{r(!1)}})(i),children:[a," and run again"]},i)),eL("span",{role:"status",class:i?"nbs-failed":"",children:o?"Working…":i})]})}var eH=new T.LabIcon({name:"nb-sandbox:icon",svgstr:'<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>'}),eA=class{constructor(){this.link=new j(e=>this.socket?.send(JSON.stringify(e))),this.socket=null,this.kernel=null,this.retry=0}follow(e){e&&e===this.kernel||(this.kernel?.statusChanged.disconnect(this.onStatus,this),this.close(),this.link.receive({type:"connected"===this.link.presence?"gone":"absent"}),this.kernel=e,e?.statusChanged.connect(this.onStatus,this),this.open())}dispose(){this.follow(null)}onStatus(e,n){["restarting","autorestarting","dead"].includes(n)&&"connected"===this.link.presence&&this.lose()}lose(){this.close(),"connected"===this.link.presence&&this.link.receive({type:"gone"}),this.retry=window.setTimeout(()=>this.open(),2e3)}open(){let e=this.kernel;if(!e||e.isDisposed||"dead"===e.status)return;let n=e.serverSettings,t=n.appendToken&&n.token,o=v.URLExt.join(n.wsUrl,"nb-sandbox/kernels",e.id);this.socket=new n.WebSocket(t?`${o}?token=${encodeURIComponent(t)}`:o),this.socket.onmessage=e=>this.link.receive(JSON.parse(e.data)),this.socket.onclose=()=>this.lose()}close(){window.clearTimeout(this.retry),this.socket&&(this.socket.onmessage=this.socket.onclose=null),this.socket?.close(),this.socket=null}},eq="nb-sandbox";function eO(e){let n=new eA,t=()=>n.follow(e.session?.kernel??null);return e.kernelChanged.connect(t),e.session?.kernel&&t(),[n.link,()=>{e.kernelChanged.disconnect(t),n.dispose()}]}var ez=class{constructor(e){this.panel=e,this.onLine="",this.warning="";let[n,t]=eO(e.sessionContext);this.link=n;let o=n.subscribe(()=>this.onState()),r=e.sessionContext;r.statusChanged.connect((e,n)=>{["restarting","autorestarting","dead"].includes(n)&&this.warnIfItWasOn()}),r.kernelChanged.connect(()=>this.warnIfItWasOn()),e.disposed.connect(()=>{o(),t(),this.onLine="",this.endWarning()})}get needsHeader(){let e=this.link.state;return!e||!(e.sandboxedKernel||e.onLine)}onState(){this.onLine=this.link.state?.onLine??this.onLine,this.link.state?.onLine&&this.endWarning()}warnIfItWasOn(){let e=this.onLine;if(!e)return;this.onLine="";let n=()=>this.panel.sessionContext.session?.kernel?.requestExecute({code:e,store_history:!1});window.setTimeout(()=>{this.panel.isDisposed||(this.endWarning(),this.warning=g.Notification.warning(`%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,{autoClose:!1,actions:[{label:"Turn it on again",callback:n}]}))})}endWarning(){this.warning&&g.Notification.dismiss(this.warning),this.warning=""}},eF=/^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/,eB=new WeakMap;function eJ(e){return e.length>0&&e.every(e=>D(e.sharedModel.getSource()))}function eK({link:e,box:n},t,o={},r=0){let[i,s]=eb({for:"",value:null,error:""}),a=ev(!1),l=JSON.stringify([n.version,n.calls.length>0,o,r]);return eg(()=>{if(a.current||i.for===l)return;a.current=!0;let r=(e,n)=>{a.current=!1,s({for:l,value:e,error:n})};e.request(t,o,{sandbox:n.key}).then(e=>r(e,""),e=>r(null,P(e)))}),i}var eV="The sandbox is not running. A cell, or Start, starts it.";function eG({children:e}){return eL("div",{class:"nbs-empty",children:e})}function eY(e){let{kind:n,...t}=e;return eL("button",{type:"button",class:`nbs-button nbs-${n??"plain"}`,...t})}function eQ({text:e}){let n=[...e];return eL("span",{class:"nbs-name nbs-code",title:e,children:[eL("span",{children:n.slice(0,-14).join("")}),eL("span",{children:n.slice(-14).join("")})]})}function eX({good:e,children:n}){return eL("span",{class:`nbs-badge nbs-${e?"on":"bad"}`,children:n})}function eZ(e){if(!e.rows.length)return eL(eG,{children:e.empty});let n=Object.values(e.columns).map(e=>e.replace(/\w+/g,"nbs-$&"));return eL("table",{children:[eL("thead",{children:eL("tr",{children:Object.keys(e.columns).map((e,t)=>eL("th",{class:n[t],children:e}))})}),eL("tbody",{children:e.rows.map(e=>eL("tr",{children:e.map((e,t)=>eL("td",{class:n[t],children:e}))}))})]})}function e0({actions:{asking:e,report:n,box:t,link:o}}){if(e)return eL(e1,{asking:e},e.text);let r=o.heldUp.length?{text:"The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (■).",tone:"warning"}:n,i=r===n&&n?.progress,s=t.live?`${eE(t.processes,"process","processes")}, in ${t.cwd}`:"";return eL("div",{class:"nbs-footer",role:"status",children:[eL("div",{class:`nbs-message nbs-${r?.tone??"dim"}`,children:[r?r.text:s||t.reason,i&&` ${ej(i.done)} of ${ej(i.total)}`]}),i&&eL("progress",{value:i.done,max:i.total||1})]})}function e1({asking:e}){let n=ev(null);return em(()=>{let e=document.activeElement;return n.current?.querySelector("button:last-child")?.focus(),()=>e?.focus()},[]),eL("div",{class:"nbs-footer",role:"alertdialog","aria-label":e.text,ref:n,onKeyDown:n=>"Escape"===n.key&&e.answer(!1),children:[eL("div",{class:"nbs-message nbs-warning",children:e.text}),eL("div",{class:"nbs-row",children:[eL(eY,{kind:"danger",onClick:()=>e.answer(!0),children:["Yes, ",e.verb.toLowerCase()]}),eL(eY,{onClick:()=>e.answer(!1),children:"Cancel"})]})]})}var e2=["download","end_upload","run","save","load","start","take_offer"];function e8({actions:e}){let{box:n,link:t,act:o}=e,[r]=n.calls,i=t.running(e2),s=e.report?.stop,a=!!(r||i.length||s);return eL("div",{class:"nbs-header",children:[eL("div",{class:"nbs-row",children:[eL("select",{class:"nbs-picker","aria-label":"Sandbox",value:n.key,onChange:e=>t.watch(!0,e.currentTarget.value),children:n.choices.map(({key:e,name:n})=>eL("option",{value:e,children:n}))}),eL("span",{class:`nbs-state nbs-${n.state}`,children:n.state}),eL("span",{class:`nbs-line nbs-dim ${r?"nbs-code":""}`,children:[r?r.code:n.live&&`on ${n.engine}`,n.calls.length>1&&` and ${n.calls.length-1} more`]})]}),eL("div",{class:"nbs-row nbs-controls",children:[eL(eY,{kind:a?"danger":void 0,disabled:!a,title:"Stop the running code",onClick:()=>{if(s&&!r&&!i.length)return s();let t=n.calls.map(e=>e.number);return e.attempt(()=>e.request("stop",{calls:t,tasks:i}))},children:"Stop"}),eL(eY,{disabled:!n.undoDepth||!!r,title:`Put variables, env and cwd back to before the last cell (${n.undo||"off"})`,onClick:()=>o("Undoing…","undo"),children:"Undo"}),n.live?eL(eY,{title:"End every process",onClick:()=>o("Restarting…","restart"),children:"Restart"}):eL(eY,{title:"Start the sandbox",onClick:()=>o("Starting…","start"),children:"Start"}),eL(eY,{title:"Start afresh, with no files",onClick:()=>o("Resetting…","reset"),children:"Reset"})]}),eL(e6,{actions:e})]})}function e6({actions:{box:e}}){let{limits:n,live:t}=e,[o]=e.calls,r=o?.limit??n.timeout,i=eE(n.cpus,"core")+(e.cpusEnforced?"":", not enforced");return eL("div",{class:"nbs-meters",children:[eL(e3,{name:"Memory",value:t?ej(e.memory):"",limit:n.memory?ej(n.memory):"",share:n.memory&&e.memory/n.memory}),eL(e3,{name:"CPU",value:t?e.cores.toFixed(1):"",limit:n.cpus?i:"",share:n.cpus&&e.cores/n.cpus}),eL(e3,{name:"Time",value:o?`${o.elapsed.toFixed(1)} s`:"",limit:r?eN(r):"",share:o&&r?o.elapsed/r:0})]})}function e3(e){let{name:n,value:t,limit:o}=e,r=Math.round(100*Math.min(e.share,1));return eL("div",{class:"nbs-meter",role:"meter","aria-label":n,"aria-valuenow":r,children:[eL("div",{children:[eL("span",{class:"nbs-dim",children:n}),eL("span",{children:[eL("b",{children:t})," ",eL("span",{class:"nbs-dim",children:o?`${t?"of":"limit"} ${o}`:"no limit"})]})]}),eL("div",{class:"nbs-track",children:eL("div",{class:r>=85?"nbs-high":"",style:{width:`${r}%`}})})]})}var e4=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
`;function e5({actions:e}){let[n,t]=eb(""),[o,r]=eb(0),{value:i,error:s}=eK(e,"changes",{chosen:n},o),a=eL(eY,{onClick:()=>r(o+1),children:"Refresh"});if(!i&&!s)return null;if(!i?.total)return eL(eG,{children:[eL("p",{children:s||"The sandbox has changed none of the project's files."}),a]});let{chosen:l,digest:c}=i,d=l?"this file":"all";return eL(F,{children:[eL("div",{class:"nbs-row nbs-bar",children:[eL("span",{class:"nbs-place",children:eE(i.total,"change")}),eL(eY,{kind:"primary",onClick:()=>e.act("Applying…","apply",{chosen:l,digest:c}),children:["Apply ",d]}),eL(eY,{onClick:()=>e.act("Discarding…","discard",{chosen:l,digest:c}),children:["Discard ",d]})]}),eL("ul",{class:"nbs-list nbs-short",children:i.changes.map(({key:e,path:n,kind:o})=>eL("li",{children:eL("button",{type:"button",class:"nbs-entry","aria-pressed":e===l,onClick:()=>t(e===l?"":e),children:[eL(eQ,{text:n}),eL("span",{class:`nbs-kind-${o}`,children:o})]})},e))}),eL("pre",{class:"nbs-diff",children:i.lines.map(([e,n])=>eL("div",{class:`nbs-diff-${e}`,children:n}))})]})}function e9({actions:e,hidden:n}){let[t,o]=eb(""),[r,i]=eb("python"),[s,a]=eb(null),[l,c]=eb(!1),d=async()=>{!l&&t.trim()&&(c(!0),a(null),await e.attempt(async()=>(a(await e.request("run",{code:t,language:r},a)),null)),c(!1))};return eL("div",{class:"nbs-run",hidden:n,children:[eL("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:e=>o(e.currentTarget.value),onKeyDown:e=>{"Enter"===e.key&&(e.shiftKey||e.ctrlKey||e.metaKey)&&(e.preventDefault(),d())}}),eL("div",{class:"nbs-row",children:[eL("select",{"aria-label":"Language",onChange:e=>i(e.currentTarget.value),children:[eL("option",{value:"python",children:"Python"}),eL("option",{value:"bash",children:"bash"})]}),eL(eY,{kind:"primary",disabled:l,onClick:d,children:"Run"})]}),eL("div",{class:"nbs-screen",children:eL("div",{children:[eL("pre",{children:s?.pieces.map(([e,n])=>eL("span",{class:`nbs-${e}`,children:n}))}),s?.image&&eL("img",{alt:"Output",src:`data:image/png;base64,${s.image}`})]})})]})}var e7={on:["✓","in force"],off:["!","not in force"],note:["i","note"]},ne={Protections:function({actions:{box:e}}){return e.live?eL("div",{class:"nbs-grid",children:e.protections.map(({kind:e,title:n,detail:t})=>eL("div",{class:"nbs-item",children:[eL("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":e7[e][1],children:e7[e][0]}),eL("span",{children:n}),eL("span",{class:"nbs-dim",children:t})]}))}):eL(eG,{children:eV})},Variables:function({actions:e}){let{value:n,error:t}=eK(e,"variables"),o=ev(null);n&&"rows"in n&&(o.current=n),e.box.live||(o.current=null);let r=o.current;return e.box.live?t||!r?eL(eG,{children:t||"They are listed when Python is idle."}):eL(F,{children:[n!==r&&eL("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),r.total>r.rows.length&&eL("div",{class:"nbs-note-line",children:["The first ",r.rows.length," of ",eE(r.total,"variable"),"."]}),eL(eZ,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:r.rows,empty:"No variables yet."})]}):eL(eG,{children:eV})},Files:function({actions:e}){let[n,t]=eb(""),[o,r]=eb(0),{value:i,error:s}=eK(e,"folder",{path:n},o),a=ev(null);if(!e.box.live)return eL(eG,{children:eV});if(!i)return eL(eG,{children:s&&eL(F,{children:[s," ",eL(eY,{onClick:()=>t(""),children:"Back"})]})});let{parent:l,entries:c}=i;return eL(F,{children:[eL("div",{class:"nbs-row nbs-bar",children:[eL("span",{class:"nbs-place",children:eL(eQ,{text:i.shown})}),eL(eY,{onClick:()=>r(o+1),children:"Refresh"}),eL(eY,{onClick:()=>a.current?.click(),children:"Upload"}),eL("input",{type:"file",multiple:!0,hidden:!0,ref:a,onChange:n=>(async n=>{let t=[...n.files??[]];for(let o of(n.value="",t))if(!await e.attempt(()=>(async function(e,n,t){let{request:o,say:r}=e,i=await o("begin_upload",{folder:n,name:t.name,size:t.size}),s=!1,a=()=>s=!0;try{for(let e=0;e<t.size;e+=1048576){let n={done:e,total:t.size};if(r({text:`Uploading ${t.name}:`,tone:"plain",progress:n,stop:a}),await o("add_to_upload",{key:i,data:await function(e){return new Promise((n,t)=>{let o=new FileReader;o.onload=()=>n(String(o.result).replace(/^[^,]*,/,"")),o.onerror=()=>t(o.error),o.readAsDataURL(e)})}(t.slice(e,e+1048576))}),s)throw Error("Stopped.")}}catch(e){throw o("end_upload",{key:i,keep:!1}).catch(()=>void 0),e}return o("end_upload",{key:i,keep:!0},e=>r({text:`Writing ${t.name}:`,tone:"plain",progress:e}))})(e,i.path,o)))return})(n.currentTarget)})]}),i.total>c.length&&eL("div",{class:"nbs-note-line",children:["The first ",c.length.toLocaleString("en")," of ",i.total.toLocaleString("en"),"."]}),eL("ul",{class:"nbs-list",children:[null!==l&&eL("li",{children:eL("button",{type:"button",class:"nbs-entry","aria-label":"Up",onClick:()=>t(l),children:eL(eQ,{text:"../"})})}),c.map(n=>eL("li",{children:[n.folder?eL("button",{type:"button",class:"nbs-entry",onClick:()=>t(n.path),children:eL(eQ,{text:`${n.name}/`})}):eL("span",{class:"nbs-entry",children:[eL(eQ,{text:n.name}),eL("span",{class:"nbs-dim",children:ej(n.size)})]}),eL("button",{type:"button",class:"nbs-icon","aria-label":`Download ${n.name}`,title:"Copy it to the notebook's folder",onClick:()=>e.act(`Downloading ${n.name}…`,"download",{path:n.path}),children:eL("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:eL("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},n.path))]}),!i.total&&eL(eG,{children:"This folder is empty."})]})},Changes:function({actions:e}){let{box:n}=e;return n.project?n.live?eL(e5,{actions:e}):eL(eG,{children:eV}):eL(eG,{children:[eL("p",{children:"The sandbox has no project, so it sees none of your files."}),n.canUseFolder&&eL(eY,{title:"Give the sandbox a private copy of the notebook's folder",onClick:()=>e.act("Copying the folder…","use_folder"),children:"Use this folder"})]})},Environment:function({actions:{box:e}}){let n=e.live?[[eL("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return eL(eZ,{columns:{Name:"code",Value:"code wide"},rows:n,empty:eV})},History:function({actions:{box:e}}){return eL(eZ,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:e.history.map(e=>[eM(e.ended),e.kind,eL("span",{title:e.lines.join("\n"),children:e.lines.join(" ↵ ")}),eL(eX,{good:"ok"===e.result,children:e.result}),eN(e.elapsed)]),empty:"Nothing has run yet."})},Network:function({actions:{box:e}}){return eL(eZ,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:e.traffic.map(e=>[eM(e.time),eL(F,{children:[eL("div",{class:"nbs-code",children:e.host}),eL("div",{class:"nbs-dim",children:e.reason})]}),eL(eX,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${ej(e.sent)} / ${ej(e.received)}`]),empty:e.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})},Checkpoints:function({actions:e}){let[n,t]=eb(""),{value:o,error:r}=eK(e,"checkpoints"),i=async()=>{await e.act("Saving…","save",{label:n})&&t("")};return eL(F,{children:[eL("div",{class:"nbs-row nbs-bar",children:[eL("input",{type:"text",placeholder:"Label of a new checkpoint","aria-label":"Label of a new checkpoint",value:n,onInput:e=>t(e.currentTarget.value),onKeyDown:e=>"Enter"===e.key&&!e.isComposing&&i()}),eL(eY,{title:"Keep the files, env, cwd and variables",onClick:i,children:"Save"})]}),eL("ul",{class:"nbs-list",children:o?.map(n=>eL("li",{class:"nbs-tall",children:[eL("div",{class:"nbs-place",children:[eL(eQ,{text:n.label}),eL("div",{class:"nbs-dim",children:[new Date(1e3*n.created).toLocaleString([],{dateStyle:"medium",timeStyle:"short"}),", ",ej(n.size),", ",eE(n.variables,"variable")]})]}),eL(eY,{onClick:()=>e.act("Loading…","load",{label:n.label}),children:"Load"})]},n.label))}),(r||o?.length===0)&&eL(eG,{children:r||"No checkpoints yet."})]})}},nn=[...Object.keys(ne),"Run"];function nt(e){let{actions:n,tab:t,setTab:o}=e,r=ne[t];return eL(F,{children:[eL("div",{class:"nbs-tabs",role:"tablist",onKeyDown:e=>{let n=nn.indexOf(t),r={ArrowRight:n+1,ArrowLeft:n-1,Home:0,End:-1}[e.key];if(void 0===r)return;e.preventDefault();let i=(r+nn.length)%nn.length;e.currentTarget.children[i].focus(),o(nn[i]??t)},children:nn.map(e=>eL("button",{type:"button",role:"tab","aria-selected":e===t,tabIndex:e===t?0:-1,onClick:()=>o(e),children:e}))}),eL("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,children:[r&&eL(r,{actions:n}),eL(e9,{actions:n,hidden:"Run"!==t})]})]})}var no={connecting:"Connecting to the kernel…",connected:"Waiting for the kernel…",absent:"This notebook has no sandbox yet. Run a cell that starts with %%sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function nr({place:e,children:n}){return eL("div",{class:`nbs-panel nbs-in-${e} tex2jax_ignore mathjax_ignore`,children:[eL("style",{children:e4}),n]})}function ni({link:e,place:n,kernel:t}){let[,o]=ef(e=>e+1,0),[r,i]=eb("Protections");em(()=>e.subscribe(()=>o(void 0)),[e]);let{state:s,presence:a}=e,l=void 0!==t&&(s?s.kernel!==t:"absent"===a),c=l?void 0:s?.sandbox,d=l?"gone":a;return eL(nr,{place:n,children:c?eL(ns,{link:e,box:c,tab:r,setTab:i},`${s?.kernel} ${c.key}`):eL(eG,{children:[!l&&s?.problem||no[d],"gone"===d&&"output"===n&&" Run this cell again."]})})}function ns(e){let n=function(e,n){let[t,o]=eb(null),[r,i]=eb(null),s=ev(null);eg(()=>()=>s.current?.answer(!1),[]);let a=e=>new Promise(n=>{s.current?.answer(!1),i(s.current={...e,answer:e=>{s.current=null,i(null),n(e)}})}),l=(t,o,r)=>e.request(t,o,{sandbox:n.key,ask:a,onProgress:r}),c=async e=>{try{let n=await e();return o(n?.text?{text:n.text,tone:n.warning?"warning":"plain"}:null),!0}catch(e){return o(e instanceof $?null:{text:P(e),tone:"error"}),!1}};return{link:e,box:n,report:t,asking:r,say:o,request:l,attempt:c,act:(e,n,t)=>{o({text:e,tone:"plain"});let r=n=>o({text:e,tone:"plain",progress:n});return c(()=>l(n,t,r))}}}(e.link,e.box);return eL(F,{children:[eL(e8,{actions:n}),eL(nt,{actions:n,tab:e.tab,setTab:e.setTab}),eL(e0,{actions:n})]})}var na="application/vnd.nb-sandbox.panel+json",nl=class extends S.Widget{constructor(e){super(),this.withoutNotebook=e,this.model=null,this.id="nb-sandbox-sidebar",this.title.icon=eH,this.title.caption="Sandbox",this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","Sandbox"),this.follow(null)}follow(e){this.model?.link.watch(!1),this.model=e,e?.link.watch(this.isVisible),er(e?eL(ni,{link:e.link,place:"sidebar"}):eL(nr,{place:"sidebar",children:eL(eG,{children:this.withoutNotebook})}),this.node)}onActivateRequest(){this.node.querySelector('[role="tab"][aria-selected="true"]')?.focus()}onAfterShow(){this.model?.link.watch(!0)}onAfterAttach(){this.model?.link.watch(this.isVisible)}onAfterHide(){this.model?.link.watch(!1)}},nc=class extends S.Widget{constructor(e){super(),this.context=e,this.node.dataset.lmSuppressShortcuts="true"}async renderModel(e){let n=e.data[na];this.disconnect?.();let[t,o]=eO(this.context);this.disconnect=o;let r=String(n?.kernel),i=!1;t.subscribe(()=>{i!==(t.state?.kernel===r)&&(i=!i,t.watch(i,String(n?.sandbox)))}),er(eL(ni,{link:t,place:"output",kernel:r}),this.node)}dispose(){this.disconnect?.(),er(null,this.node),super.dispose()}},nd="Sandbox",nu={id:"nb-sandbox:sidebar",description:"Shows the current notebook's sandbox, and marks the cells that ran in it.",autoStart:!0,requires:[x.INotebookTracker],optional:[g.ICommandPalette,f.ILayoutRestorer],activate(e,n,t,o){let r="on"===v.PageConfig.getOption("nbSandboxRelay"),i=new nl(r?"Open a notebook to see its sandbox.":"Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar."),s=new WeakMap,a=e=>{var n;let t=new ez(e);s.set(e,t),new eR(t),e.content.rendermime.addFactory((n=e.sessionContext,{safe:!0,mimeTypes:[na],createRenderer:()=>new nc(n)}),-20)},l=()=>{let e=n.currentWidget;e&&!s.has(e)&&a(e),i.follow((e&&s.get(e))??null)};r&&(n.forEach(a),n.widgetAdded.connect((e,n)=>s.has(n)||a(n)),n.currentChanged.connect(l),l()),e.shell.add(i,"right",{rank:300}),o?.add(i,i.id),e.commands.addCommand("nb-sandbox:show",{label:"Sandbox Sidebar",execute:()=>e.shell.activateById(i.id)}),t?.addItem({command:"nb-sandbox:show",category:nd})}},nh={id:"nb-sandbox:plugin",description:"Puts %%sandbox on cells, and takes it off.",autoStart:!0,requires:[x.INotebookTracker],optional:[g.ICommandPalette],activate(e,n,t){let o="nb-sandbox:toggle",r=()=>{var e;let t=n.currentWidget,o=t?.sessionContext.session?.kernel?.name===eq;return t&&!o?(e=t.content).widgets.filter(n=>e.isSelectedOrActive(n)).map(e=>e.model).filter(e=>"code"===e.type&&!1!==e.getMetadata("editable")):[]},i=()=>e.commands.notifyCommandChanged(o);e.commands.addCommand(o,{label:"Run Selected Cells in the Sandbox",caption:"Put %%sandbox on the selected cells, or take it off",icon:e=>e.toolbar?eH:void 0,isEnabled:()=>r().length>0,isToggled:()=>eJ(r()),execute:()=>{!function(e){let n=eJ(e);for(let t of e){let e=t.sharedModel.getSource(),o=D(e);if(n)eB.set(t,`${o.trim()}
`),t.sharedModel.updateSource(0,o.length,I(e)?"%%bash\n":"");else if(!o){let n=eF.exec(e)?.[0]??"",o=eB.get(t),r=void 0!==o&&I(o)===!!n?o:n?"%%sandbox bash\n":"%%sandbox\n";t.sharedModel.updateSource(0,n.length,r)}}}(r()),i()}}),n.activeCellChanged.connect(i),n.selectionChanged.connect(i),n.widgetAdded.connect((e,n)=>n.sessionContext.kernelChanged.connect(i)),t?.addItem({command:o,category:nd})}},np={id:"nb-sandbox:colours",description:"Colours %%sandbox bash cells as bash.",autoStart:!0,requires:[m.IEditorExtensionRegistry,m.IEditorLanguageRegistry],activate(e,n,t){let o,r,i,s=(r=o=[],i=t.getLanguage("text/x-sh").then(e=>{r=e?.support?y.Prec.highest(e.support):o}),()=>{let e=new y.Compartment,n=(n,t)=>{let i=I(t.sliceString(0,2e3))?r:o;return e.get(n)===i?null:{effects:e.reconfigure(i)}};return[e.of(o),y.EditorState.transactionExtender.of(e=>e.docChanged?n(e.startState,e.newDoc):null),k.ViewPlugin.define(e=>(i.then(()=>{let t=n(e.state,e.state.doc);t&&e.dispatch(t)}),{}))]});n.addExtension({name:"nb-sandbox-bash",factory:({inline:e})=>e?m.EditorExtensionRegistry.createImmutableExtension(s()):null})}},n_={id:"nb-sandbox:opener",description:"Opens a notebook in the sandboxed kernel from the file browser.",autoStart:!0,optional:[w.IFileBrowserFactory,g.ICommandPalette],activate(e,n,t){let o=()=>[...n?.tracker.currentWidget?.selectedItems()??[]].filter(e=>"notebook"===e.type).map(e=>e.path);e.commands.addCommand("nb-sandbox:open",{label:"Open in a Sandbox",icon:eH.bindprops({stylesheet:"menuItem"}),isEnabled:({path:e})=>"string"==typeof e||o().length>0,execute:async({path:n})=>{try{for(let t of"string"==typeof n?[n]:o())await async function(e,n){let{sessions:t,kernelspecs:o}=e.serviceManager;if(await o.refreshSpecs(),!o.specs?.kernelspecs[eq])throw Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup");await t.refreshRunning();let r=v.PathExt.basename(n),i=[...t.running()].find(e=>e.path===n),s=i&&i.kernel?.name!==eq,a=`${r} has a kernel outside the sandbox. End it, and lose its variables?`;if(s&&!await eD({text:a,verb:"End it"}))return;let l=i?t.connectTo({model:i}):await t.startNew({path:n,name:r,type:"notebook",kernel:{name:eq}}),c=s?await l.changeKernel({name:eq}):l.kernel;if(c?.name!==eq)throw l.dispose(),Error(`${r} was given another kernel than the sandboxed one, so it was not opened.`);await t.refreshRunning(),await new Promise(e=>{(async function(e,n){let t=new eA,o=g.Notification.emit("Starting the sandboxed kernel…","in-progress",{autoClose:!1});t.follow(e);try{let e=await function(e){return e.watch(!0),new Promise(n=>{window.setTimeout(()=>n(!1),3e4),e.subscribe(()=>{(e.state?.sandbox||e.state?.problem)&&n(e.state.sandbox?.canUseFolder??!1)})})}(t.link);if(g.Notification.dismiss(o),!e)return;await t.link.request("use_folder",{},{ask:e=>eD(e,"Not now").finally(n)})}catch(e){e instanceof $||g.Notification.warning(P(e),{autoClose:!1})}finally{t.dispose()}})(c,e).finally(()=>{e(),l.dispose()})}),await e.commands.execute("docmanager:open",{path:n,factory:"Notebook"})}(e,t)}catch(e){await (0,g.showErrorMessage)("Can't open it in a sandbox",P(e))}}}),t?.addItem({command:"nb-sandbox:open",category:nd})}};document.head.append(Object.assign(document.createElement("style"),{textContent:"#nb-sandbox-sidebar {\n  min-width: 290px !important;\n  background: var(--jp-layout-color1);\n}\n.jp-Cell {\n  --nbs-mark: var(--jp-success-color1);\n}\n.nbs-sandboxed > .jp-Cell-inputWrapper {\n  position: relative;\n  overflow: visible;\n}\n.nbs-sandboxed .jp-InputArea-editor {\n  box-shadow: -3px 0 0 var(--nbs-mark);\n}\n/* On the bottom edge, where it hides no code. The cell's toolbar covers the top. */\n.nbs-cell-mark {\n  position: absolute;\n  right: 6px;\n  bottom: -8px;\n  z-index: 1;\n  padding: 0 6px;\n  border-radius: 3px;\n  background: #2e7d32;\n  color: #fff;\n  pointer-events: none;\n  font: var(--jp-ui-font-size0) / 13px var(--jp-ui-font-family);\n  font-variant-numeric: tabular-nums;\n}\n.nbs-offers {\n  display: flex;\n  flex-wrap: wrap;\n  align-items: center;\n  gap: 6px;\n  overflow: visible;\n  margin: 4px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));\n  color: var(--jp-ui-font-color2);\n  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);\n}\n.nbs-offers button.jp-mod-styled {\n  height: auto;\n  min-height: 26px;\n  border-radius: 3px;\n  line-height: 1.3;\n  letter-spacing: 0;\n  overflow-wrap: anywhere;\n  cursor: pointer;\n}\n.nbs-offers button:disabled {\n  opacity: 0.5;\n}\n.nbs-offers button:focus-visible {\n  outline: 2px solid var(--jp-ui-font-color1);\n  outline-offset: 1px;\n}\n.nbs-failed {\n  color: var(--jp-error-color1);\n}\n.jp-Dialog-body.nbs-question {\n  max-width: 560px;\n  line-height: 1.6;\n  white-space: pre-wrap;\n  overflow-wrap: anywhere;\n}\n"})),t.d(n,{},{default:[nu,nh,np,n_]})}}]);