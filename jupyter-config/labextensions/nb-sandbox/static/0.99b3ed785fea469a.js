"use strict";(self.rspackChunknb_sandbox=self.rspackChunknb_sandbox||[]).push([[0],{2(e,n,t){t.r(n);var o,s,r,i,a,l,c,d,h,u,p,b,_,f=t(3),g=t(4),m=t(5),v=t(6),w=t(7),x=t(8),y=t(9),k=t(10),C=t(11),S=t(12),T=t(13),j=t(14),$=class extends Error{};function M(e){return e instanceof Error?e.message:String(e)}var P=class{constructor(e){this.send=e,this.presence="connecting",this.state=null,this.listeners=new Set,this.pending=new Map,this.prefix=Math.random().toString(36).slice(2),this.count=0,this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,n])=>e.includes(n.op)).map(([e])=>e)}watch(e,n=this.watching.sandbox){this.watching={on:e,sandbox:n},"connected"===this.presence&&this.request("watch",this.watching).catch(()=>void 0)}async request(e,n={},t={}){let o=[];for(;;){let s=await this.exchange(e,n,o,t);if(void 0!==s.error)throw Error(s.error);if(!s.question)return s.value;if(!await t.ask?.(s.question))throw new $;o.push(s.question.text)}}receive(e){if("turn"!==e.type){if("state"===e.type)this.takeState(e.state);else if("accepted"===e.type||"reply"===e.type){let n=this.pending.get(e.id);if(!n)return;window.clearTimeout(n.timer),n.isHeldUp=!1,"reply"===e.type&&(this.pending.delete(e.id),n.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if("connected"===this.presence){if(2!==e.protocol){this.presence="mismatch";return}for(let[n,t]of(this.state=e.problem?e:{sandbox:this.state?.sandbox,...e},Object.entries(e.progress)))this.pending.get(n)?.onProgress?.(t)}}takePresence(e){for(let[n,t]of(this.presence="absent"===e&&"gone"===this.presence?"gone":e,this.state=null,this.pending))window.clearTimeout(t.timer),t.resolve({type:"reply",id:n,error:"The connection to the kernel has ended."});this.pending.clear(),"connected"===e&&this.watch(this.watching.on)}exchange(e,n,t,{sandbox:o,onProgress:s}){let r=`${this.prefix}-${++this.count}`;return"connected"!==this.presence?Promise.resolve({type:"reply",id:r,error:"The kernel is not connected."}):new Promise(i=>{let a={op:e,resolve:i,onProgress:s,timer:window.setTimeout(()=>{a.isHeldUp=!0,this.notify()},800),isHeldUp:!1};this.pending.set(r,a),this.send({id:r,op:e,args:n,sandbox:o,agreed:t}),this.notify()})}notify(){for(let e of[...this.listeners])e()}},E=/^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/,N=/(?:[^\s'"]|'[^']*'|"[^"]*")+/g,R=/^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;function D(e){return E.exec(e)?.[0]??""}function L(e){let n="";for(let t of E.exec(e)?.[1]?.match(N)??[]){if(t.startsWith("#"))break;if(!(R.test(n)||n.endsWith(","))&&("bash"===t||"sh"===t))return!0;n=t}return!1}var A=Symbol.for("pv"),I={},q=[],U=/^m(i|n|o|s|text|space)$/,W=Array.isArray,H=q.slice,O=Object.assign;function z(e){e&&e.parentNode&&e.remove()}function K(e,n,t,r,i){var a={type:e,props:n,key:t,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:A,__v:i||++s,__i:-1,__u:0};return!i&&o.vnode&&o.vnode(a),a}function B(e){return e.children}function F(e,n){this.props=e,this.context=n,this.__g=0}function J(e,n){if(null!=n){for(var t;n<e.__k.length;n++)if((t=e.__k[n])&&t.__e)return t.__e;if("function"!=typeof e.type||e.props.__P)return null}return e.__&&J(e.__,e.__i+1)}function V(e){(8&e.__g||(e.__g|=8,r.push(e),a++))&&i==o.debounceRendering||((i=o.debounceRendering)||queueMicrotask)(G)}function G(){try{for(var e,n,t,s,c,d,h,u=1;r.length;)if(o.__k&&o.__k(),r.length>u&&r.sort(l),e=r.shift(),u=r.length,e&&8&e.__g&&(c=e.__P)&&(s=(n=e.__v).__e,d=[],h=[],(t=O({constructor:A},n)).__v=n.__v+1,o.vnode&&o.vnode(t),Z(c,t,n,e.__n,c.namespaceURI,32&n.__u?[s]:null,d,s||J(n),32&n.__u,h),t.__v=n.__v,t.__.__k[t.__i]=t,en(d,t,h),n.__=n.__e=null,t.__e!=s))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(e){return e&&(t.__e=e.__e)})}finally{(a=r.length)&&(i||queueMicrotask)(G)}}function Y(e,n,t,o,s,r,i,a,l,c,d){var h,u,p,b,_,f,g,m=o.__k||q;for(W(n)||(n=[n]),l=function(e,n,t,o,s){var r,i,a,l,c,d,h,u,p,b=t.length,_=b,f=0,g=0,m=e.__k=Array(s);for(r=0;r<s;r++)null!=(i=n[r])&&"boolean"!=typeof i&&"function"!=typeof i?("object"!=typeof i||i.constructor===String?i=m[r]=K(null,i):W(i)?i=m[r]=K(B,{children:i}):i.constructor===A&&i.__b?i=m[r]=K(i.type,i.props,i.key,i.ref,i.__v):m[r]=i,l=r+f,i.__=e,i.__b=e.__b+1,a=null,~(c=i.__i=function(e,n,t,o){var s,r=e.key,i=e.type,a=n[t],l=a&&!(2&a.__u);if(null===a&&null==r||l&&r==a.key&&i==a.type)return t;if(o>+!!l){for(s=t-1;s>=0;s--)if((a=n[s])&&!(2&a.__u)&&r==a.key&&i==a.type)return s;for(s=t+1;s<n.length;s++)if((a=n[s])&&!(2&a.__u)&&r==a.key&&i==a.type)return s}return -1}(i,t,l,_))&&(_--,(a=t[c])&&(a.__u|=2)),a&&a.__v?(i.__u|=16,c==l-1?f--:c==l+1?f++:c!=l&&(c>l?f--:f++,g=1)):(~c||(s>b?f--:s<b&&f++),"function"!=typeof i.type&&(i.__u|=4))):m[r]=null;if(g){for(d=[],h=[],r=0;r<s;r++)if((i=m[r])&&16&i.__u){for(f=0,u=d.length;f<u;)d[p=f+u>>1]<i.__i?f=p+1:u=p;d[f]=i.__i,h[r]=f+1}for(f=d.length;r--;)h[r]&&(h[r]==f?f--:m[r].__u|=4)}if(_)for(r=0;r<b;r++)(a=t[r])&&!(2&a.__u)&&(a.__e==o&&(o=J(a)),eo(a,a));return o}(t,n,m,l,f=n.length),h=0;h<f;h++)null!=(p=t.__k[h])&&(u=~p.__i&&m[p.__i]||I,p.__i=h,g=Z(e,p,u,s,r,i,a,l,c,d),b=p.__e,(u.ref!=p.ref||8&u.__u)&&(u.ref&&et(u.ref,null,p,u),p.ref&&d.push(p.ref,p.__c||b,p)),_=_||b,!(4&p.__u)||p.__v&&l&&l==u.__e&&"function"==typeof p.type?"function"==typeof p.type&&void 0!==g?l=g:b&&(l=b.nextSibling):l=function e(n,t,o,s){var r,i,a,l,c;if("function"==typeof n.type){if(n.props.__P)return t;if(r=n.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=n,t=e(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=J(n))&&!t.parentNode&&(t=null),l=n.__e,c=t;c&&8==c.nodeType;)c=c.nextSibling;for(l!=c&&(!s&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&8==t.nodeType&&!t.data.startsWith("$s"););return t}(p,l,e,!u.__v),u.__&&(u.__=u.__e=null),p.__u&=-21);return t.__e=_,l}function Q(e,n,t){null==t&&(t=""),"-"==n[0]?e.setProperty(n,t):e[n]=t}function X(e,n,t,s,r){var i,a,l;if("style"==n)if("string"==typeof t)e.style.cssText=t;else{if("string"==typeof s&&(e.style.cssText=s=""),s)for(n in s)t&&n in t||Q(e.style,n);if(t)for(n in t)s&&t[n]===s[n]||Q(e.style,n,t[n])}else if("o"==n[0]&&"n"==n[1]){"function"!=typeof t&&(t=null),(e.__e||(e.__e={}))[n]=t,t&&"function"==typeof s||(a=u[n]||(u[n]=(l=n,function(e){var n=this.__e;if(n){if(n=n[l],null==e[c])e[c]=h++;else if(e[c]<this.__a[l])return;return n(o.event?o.event(e):e)}})),(e.__a||(e.__a={}))[n]=h,i=n!=(n=n.replace(d,"$1")),(n=n.slice(2))[0]<"a"&&(n=n.toLowerCase()),t?e.addEventListener(n,a,i):e.removeEventListener(n,a,i))}else{if("http://www.w3.org/2000/svg"==r)n=n.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if("width"!=n&&"height"!=n&&"href"!=n&&"list"!=n&&"form"!=n&&"tabIndex"!=n&&"download"!=n&&"rowSpan"!=n&&"colSpan"!=n&&"role"!=n&&"popover"!=n&&n in e)try{return void(e[n]=null==t?"":t)}catch(e){}if("function"==typeof t)return;null==t||!1===t&&"-"!=n[4]?e.removeAttribute(n):e.setAttribute(n,"popover"==n&&1==t?"":t)}}function Z(e,n,t,s,r,i,a,l,c,d){var h,u,p,b,_,f,g,m,v,w,x,y,k,C,S,T,j,$,M=n.type;if(n.constructor!==A)return null;128&t.__u&&(c=32&t.__u,h=t.__c.__z)&&(n.__u|=c,u=i=[],8==h.nodeType?l=ee(h,i):i.push(h),l=i[0]||l),(h=o.__b)&&h(n);e:if("function"==typeof M){p=a.length;try{if(m=n.props,v=(h=M.prototype)&&h.render,w=(h=M.contextType)&&s[h.__c],x=h?w?w.props.value:h.__:s,(b=t.__c)?(n.__c=b,2&b.__g&&(b.__g|=1)):(v?n.__c=b=new M(m,x):(n.__c=b=new F(m,x),b.constructor=M,b.render=es),w&&w.sub(b),b.state||(b.state={}),b.__n=s,b.__g|=8,b.__h=[],b.__k=[]),v&&(b.__s||(b.__s=b.state),M.getDerivedStateFromProps&&(b.__s==b.state&&(b.__s=O({},b.__s)),O(b.__s,M.getDerivedStateFromProps(m,b.__s)))),_=b.props,f=b.state,b.__v=n,t.__c){if(m!==_&&v&&!M.getDerivedStateFromProps&&b.componentWillReceiveProps&&b.componentWillReceiveProps(m,x),n.__v==t.__v&&!(8&b.__g)||!(4&b.__g)&&b.shouldComponentUpdate&&!1===b.shouldComponentUpdate(m,b.__s,x)){n.__v!=t.__v&&(b.props=m,b.state=b.__s,b.__g&=-9),n.__e=t.__e,n.__k=t.__k,n.__k.some(function(e){e&&(e.__=n)}),q.push.apply(b.__h,b.__k),b.__k=[],b.__h.length&&a.push(b),l=J(t);break e}b.componentWillUpdate&&b.componentWillUpdate(m,b.__s,x),v&&b.componentDidUpdate&&b.__h.push(function(){b.componentDidUpdate(_,f,g)})}else v&&!M.getDerivedStateFromProps&&b.componentWillMount&&b.componentWillMount(),v&&b.componentDidMount&&b.__h.push(b.componentDidMount);b.context=x,b.props=m,b.__P=e,b.__g&=-5,y=o.__r,k=v?1:25;do b.__g&=-9,y&&y(n),h=b.render(b.props,b.state=b.__s,b.context);while(8&b.__g&&--k);v&&(q.push.apply(b.__h,b.__k),b.__k=[]),b.state=b.__s,b.getChildContext&&(s=O({},s,b.getChildContext())),v&&t.__c&&b.getSnapshotBeforeUpdate&&(g=b.getSnapshotBeforeUpdate(_,f)),C=h&&h.type===B&&null==h.key?h.props.children:h,m.__P&&(h=l,r=(e=m.__P).namespaceURI,c=i=null,t.props&&t.props.__P!=e&&(t.__k.some(function(e){e&&eo(e,e)}),t.__k=null),l=t.__k&&J(t,0)),l=Y(e,C,n,t,s,r,i,a,l,c,d),m.__P&&(n.__e=null,l=h),n.__u&=-161,u&&u.some(z),b.__h.length&&a.push(b),1&b.__g&&(b.__g&=-4)}catch(e){if(a.length=p,n.__v=null,c||i)if(e&&e.then){if(n.__u|=128|c,i){for(~(j=i.indexOf(l||void 0))||(j=i.length);($=i[j-1])&&8==$.nodeType;)j--;for(;j<i.length;j++)if($=i[j])if(i[j]=null,S){if($==T)break}else{if(8!=$.nodeType)break;$.data.startsWith("$s")&&(T=ee(S=$))}}if(!S){for(;l&&8==l.nodeType&&l.nextSibling;)l=l.nextSibling;S=l}(h=ee(S=n.__c.__z||(n.__c.__z=S)))?(n.__e=S,l=h):n.__e=l,l=l&&l.nextSibling}else i&&i.some(z);else n.__e=t.__e;n.__k||(n.__k=t.__k||[]),n.__k.some(function(e){e&&(e.__=n)}),e&&e.then||function e(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(e))}(n),(h=t.__c)&&h.__v!=n&&((n.__c=h).__v=n),o.__e(e,n,t)}}else l=n.__e=function(e,n,t,s,r,i,a,l,c,d){var h,u,p,b,_,f,g,m,v=t.props||I,w=n.props,x=n.type;if("svg"==x?r="http://www.w3.org/2000/svg":"math"==x?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(h=0;h<i.length;h++)if((_=i[h])&&(x?_.localName==x:3==_.nodeType)){e=_,i[h]=null;break}}if(!e){if(m=d.ownerDocument||document,!x)return m.createTextNode(w);e=m.createElementNS(r,x,w.is?w:d),l&&(o.__m&&o.__m(n,i),l=!1),i=null}if(x){if(d="template"==x&&e.content||e,i="textarea"==x&&null!=w.defaultValue?null:i&&H.call(d.childNodes),!l&&i)for(v={},h=0;h<e.attributes.length;h++)v[(_=e.attributes[h]).name]=_.value;for(h in v)_=v[h],"dangerouslySetInnerHTML"==h?p=_:"children"==h||h in w||"value"==h&&"defaultValue"in w||"checked"==h&&"defaultChecked"in w||X(e,h,null,_,r);for(h in w)_=w[h],"children"==h?b=_:"dangerouslySetInnerHTML"==h?u=_:"value"==h?f=_:"checked"==h?g=_:l&&"function"!=typeof _||v[h]===_||X(e,h,_,v[h],r);u?(l||p&&(u.__html==p.__html||u.__html==e.innerHTML)||(e.innerHTML=u.__html),n.__k=[]):(p&&(e.textContent=""),("foreignObject"==x||"http://www.w3.org/1998/Math/MathML"==r&&U.test(x))&&(r="http://www.w3.org/1999/xhtml"),Y(d,b,n,t,s,r,i,a,i?i[0]:t.__k&&J(t,0),l,c),i&&i.some(z)),l&&"textarea"!=x||(h="value","progress"==x&&null==f?e.removeAttribute(h):null==f||f===e[h]&&("progress"!=x||f)||X(e,h,f,v[h],r),h="checked",null!=g&&g!=e[h]&&X(e,h,g,v[h],r))}else v===w||l&&e.data==w||(e.data=w);return e}(t.__e,n,t,s,r,i,a,c,d,e);return(h=o.diffed)&&h(n),l}function ee(e,n){if(e&&8==e.nodeType&&e.data.startsWith("$s"))for(var t=1;e=e.nextSibling;){if(8==e.nodeType){if(e.data.startsWith("$s"))t++;else if(e.data.startsWith("/$s")&&!--t)return e}n&&n.push(e)}}function en(e,n,t){for(var s=0;s<t.length;)et(t[s++],t[s++],t[s++]);o.__c&&o.__c(n,e),e.some(function(n){try{e=n.__h,n.__h=[],e.some(function(e){e.call(n)})}catch(e){o.__e(e,n.__v)}})}function et(e,n,t,s){try{"function"==typeof e?n?n.__x=e(n)||1:s&&(s=s.__c||s.__e)&&(n=s.__x)&&(s.__x=null,"function"==typeof n?n():e(null)):e.current=n}catch(e){o.__e(e,t)}}function eo(e,n,t){var s,r,i,a;if(o.unmount&&o.unmount(e),(s=e.ref)&&(!s.current||s.current==e.__e)&&et(s,null,n,e),s=e.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(e){o.__e(e,n)}s.__P=s.__n=null}if(s=e.__k)for(a=0;a<s.length;a++)s[a]&&eo(s[a],n,"function"!=typeof e.type||t&&!e.props.__P);t||((s=e.__c)&&(s=s.__z)&&(r=ee(s,i=[]))&&(s==e.__e&&i.some(z),z(r),z(s)),z(e.__e)),e.__e=e.__c=e.__=null}function es(e,n,t){return this.constructor(e,t)}function er(e,n){var t,s,r,i;o.__&&o.__(e,n),9==n.nodeType&&(n=n.documentElement),s=(t=e&&32&e.__u)?null:n.__k,n.__k=K(B,{children:[e]}),r=[],i=[],Z(n,n.__k,s||I,I,n.namespaceURI,s?null:n.firstChild?H.call(n.childNodes):null,r,s?s.__e:n.firstChild,t,i),en(r,n.__k,i),n.__k.props.children=null}o={__e:function(e,n,t,o){for(var s,r,i;n=n.__;)if((s=n.__c)&&(n=s.__v)&&!(1&s.__g)){s.__g|=4;try{if((i=(r=s.constructor)&&r.getDerivedStateFromError)&&s.setState(r.getDerivedStateFromError(e)),s.componentDidCatch&&(s.componentDidCatch(e,o||{}),i=1),i&&8&s.__g)return void(s.__g|=2)}catch(n){e=n}}throw a=0,e}},s=0,F.prototype.setState=function(e,n){var t=this.__s;t&&t!=this.state||(t=this.__s=O({},this.state)),"function"==typeof e&&(e=e(O({},t),this.props)),e&&(O(t,e),this.__v&&(n&&this.__k.push(n),V(this)))},F.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),V(this))},F.prototype.render=B,r=[],a=0,l=function(e,n){return e.__v.__b-n.__v.__b},c=Symbol(),d=/(PointerCapture)$|Capture$/i,h=0,u={};var ei=Object.is,ea=0,el=[],ec=[],ed=o,eh=ed.__r,eu=ed.diffed,ep=ed.__c,eb=ed.unmount;function e_(e){var n=p++;ed.__h&&ed.__h(b,n,ea||e),ea=0;var t=b.__H||(b.__H={__:[],__h:[]});return t.__[n]||(t.__[n]={})}function ef(e){return ea=1,eg(e$,e)}function eg(e,n,t){var o,s=e_(2);return s.t=e,s.__c||(s.__=[t?t(n):e$(void 0,n),function(e){var n=(s.__N||s.__)[0],t=s.t(n,e);ei(n,t)||(s.__N=[t,s.__[1]],s.__c.setState({}))}],s.__c=b,b.__f||(b.__f=!0,b.shouldComponentUpdate=(o=b.shouldComponentUpdate,function(e,n,t){var s=this.__H;if(!s)return!0;var r=!1,i=this.props!=e;if(s.__.some(function(e){e.__N&&(r=!0,ei(e.__[0],e.__N[0])||(i=!0))}),o){var a=o.call(this,e,n,t);return r?a||i:a}return!r||i}))),s.__}function em(e,n){var t=e_(3);!ed.__s&&ej(t.__H,n)&&(t.__P=!0,t.__=e,t.u=n,b.__H.__h.push(t))}function ev(e,n){var t=e_(4);!ed.__s&&ej(t.__H,n)&&(t.__P=!1,t.__=e,t.u=n,b.__h.push(t))}function ew(e){var n,t,o;return ea=5,n=function(){return{current:e}},t=[],ej((o=e_(7)).__H,t)&&(o.__=n(),o.__H=t),o.__}function ex(e){for(var n,t=[];n=ec.shift();)try{eS(n)}catch(o){e?ed.__e(o,{__:(n=n.__P)&&n.__v}):(n.__c=function(){throw o},t.push(n))}ec=t}function ey(){var e;do for(ex(1);e=el.shift();){var n=e.__H;if(e.__P&&n)try{n.__h.some(eS),n.__h.some(eT),n.__h=[]}catch(t){n.__h=[],ed.__e(t,e.__v)}}while(ec.length)}ed.__k=ex,ed.__r=function(e){eh&&eh(e);var n=e.__c,t=n.__H;t&&(b==n?n.__h=[]:(t.__h.some(eS),t.__h.some(eT)),t.__h=[],t.__.some(function(e){e.__N&&(e.__=e.__N),e.u=e.__N=void 0})),b=n,p=0},ed.diffed=function(e){eu&&eu(e);var n=e.__c;n&&n.__H&&(n.__H.__h.length&&eC(el.push(n)),n.__H.__.some(function(e){e.u&&(e.__H=e.u)})),b=null},ed.__c=function(e,n){n.some(function(e){try{e.__h.some(eS),e.__h=e.__h.filter(function(e){return!e.__||eT(e)})}catch(n){e.__h=[function(){throw n}]}}),ep&&ep(e,n)},ed.unmount=function(e){eb&&eb(e);var n,t,o=e.__c;o&&o.__H&&(o.__H.__.some(function(o){try{if(o.__P&&o.__c){if(void 0===t){for(t=e.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}o.__P=t,eC(ec.push(o))}else eS(o)}catch(e){n=e}}),o.__H=void 0,n&&ed.__e(n,o.__v))};var ek="function"==typeof requestAnimationFrame;function eC(e){1!=e&&_==ed.requestAnimationFrame||((_=ed.requestAnimationFrame)||function(e){var n=function(){clearTimeout(t),ek&&cancelAnimationFrame(o),setTimeout(e)},t=setTimeout(n,35),o=ek&&requestAnimationFrame(n)})(ey)}function eS(e){var n=e.__c;"function"==typeof n&&(e.__c=void 0,n())}function eT(e){e.__c=e.__()}function ej(e,n){return!e||e.length!=n.length||n.some(function(n,t){return!ei(n,e[t])})}function e$(e,n){return"function"==typeof n?n(e):n}function eM(e){return String(e<10?Math.round(10*e)/10:Math.round(e))}function eP(e){let[n,t]=[e,"B"];for(let e of["kB","MB","GB","TB"]){if(n<1e3)break;[n,t]=[n/1024,e]}return`${eM(n)} ${t}`}function eE(e){return e>0&&e<.9995?`${Math.round(1e3*e)} ms`:`${eM(e)} s`}function eN(e){return new Date(1e3*e).toLocaleTimeString([],{hourCycle:"h23"})}function eR(e,n,t=`${n}s`){return`${e.toLocaleString("en")} ${1===e?n:t}`}async function eD({text:e,verb:n},t="Cancel"){let o=new C.Widget;o.addClass("nbs-question"),o.node.textContent=e;let s=[g.Dialog.cancelButton({label:t}),g.Dialog.warnButton({label:n})];return(await (0,g.showDialog)({title:"nb-sandbox asks",body:o,buttons:s,defaultButton:0})).button.accept}var eL="nb_sandbox_mark";function eA(e){void 0!==e.getMetadata(eL)&&e.deleteMetadata(eL)}var eI=Symbol.for("pv"),eq=0;function eU(e,n,t,s,r,i){n||(n={});var a,l,c=n;if("ref"in c&&"function"!=typeof e)for(l in c={},n)"ref"==l?a=n[l]:c[l]=n[l];var d={type:e,props:c,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:eI,__v:--eq,__i:-1,__u:0};return(r||i)&&(d.__source=r,d.__self=i),o.vnode&&o.vnode(d),d}var eW=class{constructor(e){this.model=e,this.decorations=new WeakMap,this.followed=new WeakSet,this.isDue=!1;let{panel:n,link:t}=e,o=()=>this.drawSoon(),s=(t,{notebook:s,cell:r})=>{if(s===n.content&&r instanceof k.CodeCell)for(let t of((async function(e,n){let t=n.outputArea.future,o=e.hasSandboxedKernel,s=await t?.done.catch(()=>void 0);if(!s||n.isDisposed||n.outputArea.future!==t)return;let{payload:r=[],execution_count:i}=s.content;(o||r.some(({source:e})=>"nb-sandbox"===e))&&i&&i===n.model.executionCount&&e.choice.stamp?n.model.setMetadata(eL,`${e.choice.stamp}:${i}`):eA(n.model)})(e,r).then(o),r.outputArea.widgets.filter(eH)))t.dispose(),n.sessionContext.session?.kernel?.removeInputGuard()},r=t.subscribe(o);e.onChoice=o,w.NotebookActions.executed.connect(s),n.content.cellInViewportChanged.connect(o),n.context.model.cells.changed.connect(o),n.disposed.connect(()=>{r(),w.NotebookActions.executed.disconnect(s)})}drawSoon(){this.isDue||(this.isDue=!0,queueMicrotask(()=>{this.isDue=!1,this.model.panel.isDisposed||this.draw()}))}draw(){let{panel:e,link:n,choice:t}=this.model,o=new Map(n.state?.cells.map(e=>[e.id,e]));for(let n of e.content.widgets){if(!(n instanceof k.CodeCell))continue;this.follow(n);let e=o.get(n.model.id),s=!!e?.running||function(e,n){let[t,o]=String(e.getMetadata(eL)).split(":");return t===n&&o===String(e.executionCount)}(n.model,t.stamp);!n.isPlaceholder()&&(s||this.decorations.has(n))&&this.decorate(n,s,s?e:void 0)}}follow(e){if(this.followed.has(e))return;this.followed.add(e);let{model:n}=e;n.metadataChanged.connect(()=>this.drawSoon()),n.stateChanged.connect((e,{name:t,newValue:o})=>{"executionCount"===t&&(null===o&&eA(n),this.drawSoon())})}decorate(e,n,t){let o=this.decorations.get(e)??this.attach(e),{mark:s,bar:r}=o,i=t?.running&&t.clock?`sandbox \xb7 ${function({elapsed:e,limit:n}){return`${Math.floor(e)} s${n?` of ${eE(n)}`:""}`}(t.clock)}`:"sandbox";e.toggleClass("nbs-sandboxed",n),s.hidden=!n,s.textContent!==i&&(s.textContent=i);let a=t?.question??(t?.offers.length?t.offers:null);if(o.drawn===JSON.stringify(a))return;o.drawn=JSON.stringify(a),r.setHidden(!a);let l=t?.question?eO:ez;er(t&&a?eU(l,{model:this.model,cell:e,run:t}):null,r.node),t?.question&&this.model.panel.content.scrollToCell(e,"end")}attach(e){let n=document.createElement("span");n.className="nbs-cell-mark",n.title="This cell's output came from a sandbox",e.inputArea?.parent?.node.append(n);let t=new C.Widget;t.addClass("nbs-offers"),t.hide(),e.layout.addWidget(t);let o={mark:n,bar:t,drawn:"null"};return this.decorations.set(e,o),o}};function eH(e){return e.hasClass("jp-OutputArea-stdin-item")}function eO({model:e,run:n}){let t=t=>e.link.request("answer",{cell:n.id,key:n.question?.key,agrees:t}).catch(e=>g.Notification.warning(M(e)));return eU(B,{children:[eU("div",{class:"nbs-question",role:"alert",children:["nb-sandbox asks: ",n.question?.text]}),eU("button",{type:"button",class:"jp-mod-styled jp-mod-reject",onClick:()=>t(!1),children:"Refuse"}),eU("button",{type:"button",class:"jp-mod-styled jp-mod-warn",onClick:()=>t(!0),children:"Allow"})]})}function ez({model:e,cell:n,run:t}){let[o,s]=ef(!1),[r,i]=ef("");return eU(B,{children:[t.offers.map(({key:r,label:a})=>eU("button",{type:"button",class:"jp-mod-styled jp-mod-accept",disabled:o,onClick:()=>(async o=>{s(!0),i("");try{let s={cell:t.id,key:o},r=await e.link.request("take_offer",s,{ask:eD});r.text&&g.Notification.info(r.text,{autoClose:8e3});let i=n.model.sharedModel,a=D(i.getSource());if(!a&&e.needsHeader)return;r.header&&i.updateSource(0,a.length,`${r.header}
`);let{content:l,sessionContext:c}=e.panel;l.deselectAll(),l.activeCellIndex=l.widgets.indexOf(n),l.activeCell===n&&w.NotebookActions.run(l,c)}catch(e){e instanceof $||i(M(e))}finally{s(!1)}})(r),children:[a," and run again"]},r)),eU("span",{role:"status",class:r?"nbs-failed":"",children:o?"Working…":r})]})}var eK=new j.LabIcon({name:"nb-sandbox:icon",svgstr:'<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>'}),eB="nb-sandbox";function eF(e,n=""){return e.specs?.kernelspecs[n.toLowerCase()]?.metadata?.nb_sandbox!==void 0}var eJ=class{constructor(e,n){this.panel=e,this.onChange=n,this.stamp="",this.badge=new C.Widget,this.asked=0;let{context:t,sessionContext:o}=e;this.badge.addClass("nbs-badge"),this.badge.node.title="This notebook runs only in a sandbox, until you choose another kernel",this.badge.node.append(eK.element({tag:"span"}),"Sandboxed"),this.badge.hide();let s=()=>void this.refresh().catch(console.warn);t.pathChanged.connect(s),o.kernelChanged.connect(s),t.ready.then(()=>{e.isDisposed||(e.toolbar.insertAfter("spacer","nb-sandbox-badge",this.badge),s())});let r=o.changeKernel.bind(o);o.changeKernel=(e={})=>this.changeKernel(e,r)}async refresh(){let e=++this.asked,n=await (await this.request("GET")).json();e!==this.asked||this.panel.isDisposed||(this.isSandboxed=n.sandboxed,this.stamp=n.stamp,this.badge.setHidden(!n.sandboxed),this.onChange())}async changeKernel(e,n){let{context:t,sessionContext:o,title:s}=this.panel,{specsManager:r,kernelManager:i}=o,a=[...i?.running()??[]],l=a.find(({id:n})=>n===e.id)?.name??e.name;if(await this.refresh().catch(console.warn),!this.isSandboxed||eF(r,l))return n(e);let c=r.specs?.kernelspecs[l??""]?.display_name??"that kernel",d=`Take ${s.label} out of the sandbox?
In ${c}, its cells run on this machine with all of your access, and script that is saved in its file can run when it is next opened.`;if(!await eD({text:d,verb:"Leave the sandbox"},"Stay in the sandbox"))return o.session?.kernel??n({name:eB});t.model.deleteMetadata("kernelspec");try{await this.request("DELETE")}catch(e){return await (0,g.showErrorMessage)("It is still sandboxed",M(e)),o.session?.kernel??null}o.kernelPreference={...o.kernelPreference,name:l};let h=await n(e);return await h?.spec,t.contentsModel?.writable&&t.save(),h}async request(e){let{context:n,sessionContext:t}=this.panel,o=t.sessionManager.serverSettings??T.ServerConnection.makeSettings(),s=S.URLExt.encodeParts(n.localPath),r=S.URLExt.join(o.baseUrl,"nb-sandbox/notebooks",s),i=await T.ServerConnection.makeRequest(r,{method:e},o);if(!i.ok)throw await T.ServerConnection.ResponseError.create(i);return i}},eV=/^(?:files|notebooks|tree|(?:lab|doc)\/(?:workspaces\/[^/]+\/)?tree)\/([^?#]+\.ipynb)(?:[?#]|$)/,eG="on"===S.PageConfig.getOption("nbSandboxRelay"),eY=class{constructor(){this.link=new P(e=>this.socket?.send(JSON.stringify(e))),this.socket=null,this.kernel=null,this.retry=0}follow(e){e&&e===this.kernel||(this.kernel?.statusChanged.disconnect(this.onStatus,this),this.close(),this.link.receive({type:"connected"===this.link.presence?"gone":"absent"}),this.kernel=e,e?.statusChanged.connect(this.onStatus,this),this.open())}dispose(){this.follow(null)}onStatus(e,n){["restarting","autorestarting","dead"].includes(n)&&"connected"===this.link.presence&&this.lose()}lose(){this.close(),"connected"===this.link.presence&&this.link.receive({type:"gone"}),this.retry=window.setTimeout(()=>this.open(),2e3)}open(){let e=this.kernel;if(!e||e.isDisposed||"dead"===e.status)return;let n=e.serverSettings,t=n.appendToken&&n.token,o=S.URLExt.join(n.wsUrl,"nb-sandbox/kernels",e.id);this.socket=new n.WebSocket(t?`${o}?token=${encodeURIComponent(t)}`:o),this.socket.onmessage=e=>this.link.receive(JSON.parse(e.data)),this.socket.onclose=()=>this.lose()}close(){window.clearTimeout(this.retry),this.socket&&(this.socket.onmessage=this.socket.onclose=null),this.socket?.close(),this.socket=null}};function eQ(e){let n=new eY,t=()=>n.follow(e.session?.kernel??null);return e.kernelChanged.connect(t),e.session?.kernel&&t(),[n.link,()=>{e.kernelChanged.disconnect(t),n.dispose()}]}var eX=class{constructor(e){this.panel=e,this.onChoice=()=>void 0,this.onLine="",this.warning="";let[n,t]=eQ(e.sessionContext);this.link=n,this.choice=new eJ(e,()=>this.onChoice());let o=n.subscribe(()=>this.onState()),s=e.sessionContext;s.statusChanged.connect((e,n)=>{["restarting","autorestarting","dead"].includes(n)&&this.warnIfItWasOn()}),s.kernelChanged.connect(()=>this.warnIfItWasOn()),e.disposed.connect(()=>{o(),t(),this.onLine="",this.endWarning()})}get hasSandboxedKernel(){let{specsManager:e,session:n}=this.panel.sessionContext;return eF(e,n?.kernel?.name)}get needsHeader(){let e=this.link.state;return!e||!(e.sandboxedKernel||e.onLine)}onState(){this.onLine=this.link.state?.onLine??this.onLine,this.link.state?.onLine&&this.endWarning()}warnIfItWasOn(){let e=this.onLine;if(!e)return;this.onLine="";let n=()=>this.panel.sessionContext.session?.kernel?.requestExecute({code:e,store_history:!1});window.setTimeout(()=>{this.panel.isDisposed||(this.endWarning(),this.warning=g.Notification.warning(`%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,{autoClose:!1,actions:[{label:"Turn it on again",callback:n}]}))})}endWarning(){this.warning&&g.Notification.dismiss(this.warning),this.warning=""}},eZ=/^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/,e0=new WeakMap;function e1(e){return e.length>0&&e.every(e=>D(e.sharedModel.getSource()))}function e2({link:e,box:n},t,o={},s=0){let[r,i]=ef({for:"",value:null,error:""}),a=ew(!1),l=JSON.stringify([n.version,n.calls.length>0,o,s]);return em(()=>{if(a.current||r.for===l)return;a.current=!0;let s=(e,n)=>{a.current=!1,i({for:l,value:e,error:n})};e.request(t,o,{sandbox:n.key}).then(e=>s(e,""),e=>s(null,M(e)))}),r}var e8="The sandbox is not running. A cell, or Start, starts it.";function e3({children:e}){return eU("div",{class:"nbs-empty",children:e})}function e6(e){let{kind:n,...t}=e;return eU("button",{type:"button",class:`nbs-button nbs-${n??"plain"}`,...t})}function e4({text:e}){let n=[...e];return eU("span",{class:"nbs-name nbs-code",title:e,children:[eU("span",{children:n.slice(0,-14).join("")}),eU("span",{children:n.slice(-14).join("")})]})}function e5({good:e,children:n}){return eU("span",{class:`nbs-badge nbs-${e?"on":"bad"}`,children:n})}function e9(e){if(!e.rows.length)return eU(e3,{children:e.empty});let n=Object.values(e.columns).map(e=>e.replace(/\w+/g,"nbs-$&"));return eU("table",{children:[eU("thead",{children:eU("tr",{children:Object.keys(e.columns).map((e,t)=>eU("th",{class:n[t],children:e}))})}),eU("tbody",{children:e.rows.map(e=>eU("tr",{children:e.map((e,t)=>eU("td",{class:n[t],children:e}))}))})]})}function e7({actions:{asking:e,report:n,box:t,link:o}}){if(e)return eU(ne,{asking:e},e.text);let s=o.heldUp.length?{text:"The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (■).",tone:"warning"}:n,r=s===n&&n?.progress,i=t.live?`${eR(t.processes,"process","processes")}, in ${t.cwd}`:"";return eU("div",{class:"nbs-footer",role:"status",children:[eU("div",{class:`nbs-message nbs-${s?.tone??"dim"}`,children:[s?s.text:i||t.reason,r&&` ${eP(r.done)} of ${eP(r.total)}`]}),r&&eU("progress",{value:r.done,max:r.total||1})]})}function ne({asking:e}){let n=ew(null);return ev(()=>{let e=document.activeElement;return n.current?.querySelector("button:last-child")?.focus(),()=>e?.focus()},[]),eU("div",{class:"nbs-footer",role:"alertdialog","aria-label":e.text,ref:n,onKeyDown:n=>"Escape"===n.key&&e.answer(!1),children:[eU("div",{class:"nbs-message nbs-warning",children:e.text}),eU("div",{class:"nbs-row",children:[eU(e6,{kind:"danger",onClick:()=>e.answer(!0),children:["Yes, ",e.verb.toLowerCase()]}),eU(e6,{onClick:()=>e.answer(!1),children:"Cancel"})]})]})}var nn=["download","end_upload","run","save","load","start","take_offer"];function nt({actions:e}){let{box:n,link:t,act:o}=e,[s]=n.calls,r=t.running(nn),i=e.report?.stop,a=!!(s||r.length||i);return eU("div",{class:"nbs-header",children:[eU("div",{class:"nbs-row",children:[eU("select",{class:"nbs-picker","aria-label":"Sandbox",value:n.key,onChange:e=>t.watch(!0,e.currentTarget.value),children:n.choices.map(({key:e,name:n})=>eU("option",{value:e,children:n}))}),eU("span",{class:`nbs-state nbs-${n.state}`,children:n.state}),eU("span",{class:`nbs-line nbs-dim ${s?"nbs-code":""}`,children:[s?s.code:n.live&&`on ${n.engine}`,n.calls.length>1&&` and ${n.calls.length-1} more`]})]}),eU("div",{class:"nbs-row nbs-controls",children:[eU(e6,{kind:a?"danger":void 0,disabled:!a,title:"Stop the running code",onClick:()=>{if(i&&!s&&!r.length)return i();let t=n.calls.map(e=>e.number);return e.attempt(()=>e.request("stop",{calls:t,tasks:r}))},children:"Stop"}),eU(e6,{disabled:!n.undoDepth||!!s,title:`Put variables, env and cwd back to before the last cell (${n.undo||"off"})`,onClick:()=>o("Undoing…","undo"),children:"Undo"}),n.live?eU(e6,{title:"End every process",onClick:()=>o("Restarting…","restart"),children:"Restart"}):eU(e6,{title:"Start the sandbox",onClick:()=>o("Starting…","start"),children:"Start"}),eU(e6,{title:"Start afresh, with no files",onClick:()=>o("Resetting…","reset"),children:"Reset"})]}),eU(no,{actions:e})]})}function no({actions:{box:e}}){let{limits:n,live:t}=e,[o]=e.calls,s=o?.limit??n.timeout,r=eR(n.cpus,"core")+(e.cpusEnforced?"":", not enforced");return eU("div",{class:"nbs-meters",children:[eU(ns,{name:"Memory",value:t?eP(e.memory):"",limit:n.memory?eP(n.memory):"",share:n.memory&&e.memory/n.memory}),eU(ns,{name:"CPU",value:t?e.cores.toFixed(1):"",limit:n.cpus?r:"",share:n.cpus&&e.cores/n.cpus}),eU(ns,{name:"Time",value:o?`${o.elapsed.toFixed(1)} s`:"",limit:s?eE(s):"",share:o&&s?o.elapsed/s:0})]})}function ns(e){let{name:n,value:t,limit:o}=e,s=Math.round(100*Math.min(e.share,1));return eU("div",{class:"nbs-meter",role:"meter","aria-label":n,"aria-valuenow":s,children:[eU("div",{children:[eU("span",{class:"nbs-dim",children:n}),eU("span",{children:[eU("b",{children:t})," ",eU("span",{class:"nbs-dim",children:o?`${t?"of":"limit"} ${o}`:"no limit"})]})]}),eU("div",{class:"nbs-track",children:eU("div",{class:s>=85?"nbs-high":"",style:{width:`${s}%`}})})]})}var nr=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
`;function ni({actions:e}){let[n,t]=ef(""),[o,s]=ef(0),{value:r,error:i}=e2(e,"changes",{chosen:n},o),a=eU(e6,{onClick:()=>s(o+1),children:"Refresh"});if(!r&&!i)return null;if(!r?.total)return eU(e3,{children:[eU("p",{children:i||"The sandbox has changed none of the project's files."}),a]});let{chosen:l,digest:c}=r,d=l?"this file":"all";return eU(B,{children:[eU("div",{class:"nbs-row nbs-bar",children:[eU("span",{class:"nbs-place",children:eR(r.total,"change")}),eU(e6,{kind:"primary",onClick:()=>e.act("Applying…","apply",{chosen:l,digest:c}),children:["Apply ",d]}),eU(e6,{onClick:()=>e.act("Discarding…","discard",{chosen:l,digest:c}),children:["Discard ",d]})]}),eU("ul",{class:"nbs-list nbs-short",children:r.changes.map(({key:e,path:n,kind:o})=>eU("li",{children:eU("button",{type:"button",class:"nbs-entry","aria-pressed":e===l,onClick:()=>t(e===l?"":e),children:[eU(e4,{text:n}),eU("span",{class:`nbs-kind-${o}`,children:o})]})},e))}),eU("pre",{class:"nbs-diff",children:r.lines.map(([e,n])=>eU("div",{class:`nbs-diff-${e}`,children:n}))})]})}function na({actions:e,job:n}){let{number:t}=n,[o,s]=ef(""),{value:r,error:i}=e2(e,"job_output",{number:t},n.size);return eU(B,{children:[eU("div",{class:"nbs-screen",children:eU("div",{children:eU("pre",{children:i||r})})}),n.running&&eU("div",{class:"nbs-row",children:[eU("input",{type:"text",placeholder:"A line for its input","aria-label":"A line for its input",value:o,onInput:e=>s(e.currentTarget.value),onKeyDown:n=>"Enter"===n.key&&!n.isComposing&&(async()=>{await e.act("","send_to_job",{number:t,text:o})&&s("")})()}),eU(e6,{kind:"danger",onClick:()=>e.act("Killing…","kill_job",{number:t}),children:"Kill"})]})]})}function nl({actions:e,hidden:n}){let[t,o]=ef(""),[s,r]=ef("python"),[i,a]=ef(null),[l,c]=ef(!1),d=async()=>{!l&&t.trim()&&(c(!0),a(null),await e.attempt(async()=>(a(await e.request("run",{code:t,language:s},a)),null)),c(!1))};return eU("div",{class:"nbs-run",hidden:n,children:[eU("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:e=>o(e.currentTarget.value),onKeyDown:e=>{"Enter"===e.key&&(e.shiftKey||e.ctrlKey||e.metaKey)&&(e.preventDefault(),d())}}),eU("div",{class:"nbs-row",children:[eU("select",{"aria-label":"Language",onChange:e=>r(e.currentTarget.value),children:[eU("option",{value:"python",children:"Python"}),eU("option",{value:"bash",children:"bash"})]}),eU(e6,{kind:"primary",disabled:l,onClick:d,children:"Run"})]}),eU("div",{class:"nbs-screen",children:eU("div",{children:[eU("pre",{children:i?.pieces.map(([e,n])=>eU("span",{class:`nbs-${e}`,children:n}))}),i?.image&&eU("img",{alt:"Output",src:`data:image/png;base64,${i.image}`})]})})]})}var nc={on:["✓","in force"],off:["!","not in force"],note:["i","note"]},nd={Protections:function({actions:{box:e}}){return e.live?eU("div",{class:"nbs-grid",children:e.protections.map(({kind:e,title:n,detail:t})=>eU("div",{class:"nbs-item",children:[eU("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":nc[e][1],children:nc[e][0]}),eU("span",{children:n}),eU("span",{class:"nbs-dim",children:t})]}))}):eU(e3,{children:e8})},Variables:function({actions:e}){let{value:n,error:t}=e2(e,"variables"),o=ew(null);n&&"rows"in n&&(o.current=n),e.box.live||(o.current=null);let s=o.current;return e.box.live?t||!s?eU(e3,{children:t||"They are listed when Python is idle."}):eU(B,{children:[n!==s&&eU("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),s.total>s.rows.length&&eU("div",{class:"nbs-note-line",children:["The first ",s.rows.length," of ",eR(s.total,"variable"),"."]}),eU(e9,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:s.rows,empty:"No variables yet."})]}):eU(e3,{children:e8})},Files:function({actions:e}){let[n,t]=ef(""),[o,s]=ef(0),{value:r,error:i}=e2(e,"folder",{path:n},o),a=ew(null);if(!e.box.live)return eU(e3,{children:e8});if(!r)return eU(e3,{children:i&&eU(B,{children:[i," ",eU(e6,{onClick:()=>t(""),children:"Back"})]})});let{parent:l,entries:c}=r;return eU(B,{children:[eU("div",{class:"nbs-row nbs-bar",children:[eU("span",{class:"nbs-place",children:eU(e4,{text:r.shown})}),eU(e6,{onClick:()=>s(o+1),children:"Refresh"}),eU(e6,{onClick:()=>a.current?.click(),children:"Upload"}),eU("input",{type:"file",multiple:!0,hidden:!0,ref:a,onChange:n=>(async n=>{let t=[...n.files??[]];for(let o of(n.value="",t))if(!await e.attempt(()=>(async function(e,n,t){let{request:o,say:s}=e,r=await o("begin_upload",{folder:n,name:t.name,size:t.size}),i=!1,a=()=>i=!0;try{for(let e=0;e<t.size;e+=1048576){let n={done:e,total:t.size};if(s({text:`Uploading ${t.name}:`,tone:"plain",progress:n,stop:a}),await o("add_to_upload",{key:r,data:await function(e){return new Promise((n,t)=>{let o=new FileReader;o.onload=()=>n(String(o.result).replace(/^[^,]*,/,"")),o.onerror=()=>t(o.error),o.readAsDataURL(e)})}(t.slice(e,e+1048576))}),i)throw Error("Stopped.")}}catch(e){throw o("end_upload",{key:r,keep:!1}).catch(()=>void 0),e}return o("end_upload",{key:r,keep:!0},e=>s({text:`Writing ${t.name}:`,tone:"plain",progress:e}))})(e,r.path,o)))return})(n.currentTarget)})]}),r.total>c.length&&eU("div",{class:"nbs-note-line",children:["The first ",c.length.toLocaleString("en")," of ",r.total.toLocaleString("en"),"."]}),eU("ul",{class:"nbs-list",children:[null!==l&&eU("li",{children:eU("button",{type:"button",class:"nbs-entry","aria-label":"Up",onClick:()=>t(l),children:eU(e4,{text:"../"})})}),c.map(n=>eU("li",{children:[n.folder?eU("button",{type:"button",class:"nbs-entry",onClick:()=>t(n.path),children:eU(e4,{text:`${n.name}/`})}):eU("span",{class:"nbs-entry",children:[eU(e4,{text:n.name}),eU("span",{class:"nbs-dim",children:eP(n.size)})]}),eU("button",{type:"button",class:"nbs-icon","aria-label":`Download ${n.name}`,title:"Copy it to the notebook's folder",onClick:()=>e.act(`Downloading ${n.name}…`,"download",{path:n.path}),children:eU("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:eU("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},n.path))]}),!r.total&&eU(e3,{children:"This folder is empty."})]})},Changes:function({actions:e}){let{box:n}=e;return n.project?n.live?eU(ni,{actions:e}):eU(e3,{children:e8}):eU(e3,{children:[eU("p",{children:"The sandbox has no project, so it sees none of your files."}),n.canUseFolder&&eU(e6,{title:"Give the sandbox a private copy of the notebook's folder",onClick:()=>e.act("Copying the folder…","use_folder"),children:"Use this folder"})]})},Jobs:function({actions:e}){let[n,t]=ef(0),{jobs:o}=e.box,s=o.find(e=>e.number===n)??o[0];return s?eU("div",{class:"nbs-run",children:[eU("ul",{class:"nbs-list nbs-short",children:o.map(e=>eU("li",{children:eU("button",{type:"button",class:"nbs-entry","aria-pressed":e===s,onClick:()=>t(e.number),children:[eU("span",{class:"nbs-line nbs-code",children:[e.number,": ",e.command]}),eU("span",{class:e.running?"nbs-on":"nbs-dim",children:e.state})]})},e.number))}),eU(na,{actions:e,job:s},s.number)]}):eU(e3,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})},Environment:function({actions:{box:e}}){let n=e.live?[[eU("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return eU(e9,{columns:{Name:"code",Value:"code wide"},rows:n,empty:e8})},History:function({actions:{box:e}}){return eU(e9,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:e.history.map(e=>[eN(e.ended),e.kind,eU("span",{title:e.lines.join("\n"),children:e.lines.join(" ↵ ")}),eU(e5,{good:"ok"===e.result,children:e.result}),eE(e.elapsed)]),empty:"Nothing has run yet."})},Network:function({actions:{box:e}}){return eU(e9,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:e.traffic.map(e=>[eN(e.time),eU(B,{children:[eU("div",{class:"nbs-code",children:e.host}),eU("div",{class:"nbs-dim",children:e.reason})]}),eU(e5,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${eP(e.sent)} / ${eP(e.received)}`]),empty:e.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})},Checkpoints:function({actions:e}){let[n,t]=ef(""),{value:o,error:s}=e2(e,"checkpoints"),r=async()=>{await e.act("Saving…","save",{label:n})&&t("")};return eU(B,{children:[eU("div",{class:"nbs-row nbs-bar",children:[eU("input",{type:"text",placeholder:"Label of a new checkpoint","aria-label":"Label of a new checkpoint",value:n,onInput:e=>t(e.currentTarget.value),onKeyDown:e=>"Enter"===e.key&&!e.isComposing&&r()}),eU(e6,{title:"Keep the files, env, cwd and variables",onClick:r,children:"Save"})]}),eU("ul",{class:"nbs-list",children:o?.map(n=>eU("li",{class:"nbs-tall",children:[eU("div",{class:"nbs-place",children:[eU(e4,{text:n.label}),eU("div",{class:"nbs-dim",children:[new Date(1e3*n.created).toLocaleString([],{dateStyle:"medium",timeStyle:"short"}),", ",eP(n.size),", ",eR(n.variables,"variable")]})]}),eU(e6,{onClick:()=>e.act("Loading…","load",{label:n.label}),children:"Load"})]},n.label))}),(s||o?.length===0)&&eU(e3,{children:s||"No checkpoints yet."})]})}},nh=[...Object.keys(nd),"Run"];function nu(e){let{actions:n,tab:t,setTab:o}=e,s=nd[t];return eU(B,{children:[eU("div",{class:"nbs-tabs",role:"tablist",onKeyDown:e=>{let n=nh.indexOf(t),s={ArrowRight:n+1,ArrowLeft:n-1,Home:0,End:-1}[e.key];if(void 0===s)return;e.preventDefault();let r=(s+nh.length)%nh.length;e.currentTarget.children[r].focus(),o(nh[r]??t)},children:nh.map(e=>eU("button",{type:"button",role:"tab","aria-selected":e===t,tabIndex:e===t?0:-1,onClick:()=>o(e),children:e}))}),eU("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,children:[s&&eU(s,{actions:n}),eU(nl,{actions:n,hidden:"Run"!==t})]})]})}var np={connecting:"Connecting to the kernel…",connected:"Waiting for the kernel…",absent:"This notebook has no sandbox yet. Run a cell that starts with %%sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function nb({place:e,children:n}){return eU("div",{class:`nbs-panel nbs-in-${e} tex2jax_ignore mathjax_ignore`,children:[eU("style",{children:nr}),n]})}function n_({link:e,place:n,kernel:t}){let[,o]=eg(e=>e+1,0),[s,r]=ef("Protections");ev(()=>e.subscribe(()=>o(void 0)),[e]);let{state:i,presence:a}=e,l=void 0!==t&&(i?i.kernel!==t:"absent"===a),c=l?void 0:i?.sandbox,d=l?"gone":a;return eU(nb,{place:n,children:c?eU(nf,{link:e,box:c,tab:s,setTab:r},`${i?.kernel} ${c.key}`):eU(e3,{children:[!l&&i?.problem||np[d],"gone"===d&&"output"===n&&" Run this cell again."]})})}function nf(e){let n=function(e,n){let[t,o]=ef(null),[s,r]=ef(null),i=ew(null);em(()=>()=>i.current?.answer(!1),[]);let a=e=>new Promise(n=>{i.current?.answer(!1),r(i.current={...e,answer:e=>{i.current=null,r(null),n(e)}})}),l=(t,o,s)=>e.request(t,o,{sandbox:n.key,ask:a,onProgress:s}),c=async e=>{try{let n=await e();return o(n?.text?{text:n.text,tone:n.warning?"warning":"plain"}:null),!0}catch(e){return o(e instanceof $?null:{text:M(e),tone:"error"}),!1}};return{link:e,box:n,report:t,asking:s,say:o,request:l,attempt:c,act:(e,n,t)=>{o({text:e,tone:"plain"});let s=n=>o({text:e,tone:"plain",progress:n});return c(()=>l(n,t,s))}}}(e.link,e.box);return eU(B,{children:[eU(nt,{actions:n}),eU(nu,{actions:n,tab:e.tab,setTab:e.setTab}),eU(e7,{actions:n})]})}var ng="application/vnd.nb-sandbox.panel+json",nm=class extends C.Widget{constructor(e){super(),this.withoutNotebook=e,this.model=null,this.id="nb-sandbox-sidebar",this.title.icon=eK,this.title.caption="Sandbox",this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","Sandbox"),this.follow(null)}follow(e){this.model?.link.watch(!1),this.model=e,e?.link.watch(this.isVisible),er(e?eU(n_,{link:e.link,place:"sidebar"}):eU(nb,{place:"sidebar",children:eU(e3,{children:this.withoutNotebook})}),this.node)}onActivateRequest(){this.node.querySelector('[role="tab"][aria-selected="true"]')?.focus()}onAfterShow(){this.model?.link.watch(!0)}onAfterAttach(){this.model?.link.watch(this.isVisible)}onAfterHide(){this.model?.link.watch(!1)}},nv=class extends C.Widget{constructor(e){super(),this.context=e,this.node.dataset.lmSuppressShortcuts="true"}async renderModel(e){let n=e.data[ng]??{};this.disconnect?.(),this.disconnect=eG&&!1!==n.relay?this.overRelay(String(n.kernel),String(n.sandbox)):this.overComm(String(n.comm))}overRelay(e,n){let[t,o]=eQ(this.context),s=!1;return t.subscribe(()=>{s!==(t.state?.kernel===e)&&(s=!s,t.watch(s,n))}),er(eU(n_,{link:t,place:"output",kernel:e}),this.node),o}overComm(e){var n,t;let o,s,r,i=this.context,a=i.ready.then(()=>i.session?.kernel),l=(n=n=>void(async n=>{let t=await a;if(!t||t.isDisposed)return;let o=T.KernelMessage.createMessage({msgType:"comm_msg",channel:"shell",session:t.clientId,content:{comm_id:e,data:{method:"custom",content:n}}});t.sendShellMessage(o)})(n),t=this.node,o=Math.random().toString(36).slice(2),s=0,r=new P(e=>n({...e,turn:s})),n({opened:o}),r.receive({type:"connected"}),r.watch(!0),er(eU(n_,{link:r,place:"output"}),t),{receive(e){s=e.turn??s,r.receive(e)},close(){"connected"===r.presence&&n({closed:o}),er(null,t)}}),c=()=>l.receive({type:"gone"}),d=(n,t)=>{let{comm_id:o,data:s}=t.content;o===e&&(T.KernelMessage.isCommCloseMsg(t)?c():"custom"===s.method&&l.receive(s.content))},h=(e,n)=>/restarting|dead|terminating/.test(n)&&c();return i.iopubMessage.connect(d),i.statusChanged.connect(h),a.then(async n=>{let t=(await n?.requestCommInfo({}))?.content;t?.status==="ok"&&e in t.comms||c()}),()=>{i.iopubMessage.disconnect(d),i.statusChanged.disconnect(h),l.close()}}dispose(){this.disconnect?.(),er(null,this.node),super.dispose()}},nw="Sandbox",nx={id:"nb-sandbox:sidebar",description:"Shows the current notebook's sandbox, and marks the cells that ran in it.",autoStart:!0,requires:[w.INotebookTracker],optional:[g.ICommandPalette,f.ILayoutRestorer],activate(e,n,t,o){let s=new nm(eG?"Open a notebook to see its sandbox.":"Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar."),r=new WeakMap,i=n=>{let t=new eX(n);r.set(n,t),new eW(t),t.panel.content.node.addEventListener("click",n=>{var o;let s,r;if(!1===t.choice.isSandboxed||!(n.target instanceof Element))return;let i=n.target.closest(".jp-RenderedHTMLCommon button[data-commandlinker-command]"),a=(o=n.target.closest("a")?.href??"",s=S.PageConfig.getBaseUrl(),(r=o.startsWith(s)&&eV.exec(o.slice(s.length))?.[1])?decodeURIComponent(r):"");if(i)g.Notification.info("A sandboxed notebook's buttons can't run Jupyter's commands.",{autoClose:8e3});else{if(!a||a===t.panel.context.localPath)return;(n=>e.commands.execute("nb-sandbox:open",{path:n}))(a)}n.preventDefault(),n.stopPropagation()},{capture:!0})},a=({content:e,sessionContext:n})=>e.rendermime.addFactory({safe:!0,mimeTypes:[ng],createRenderer:()=>new nv(n)},-20);n.forEach(a),n.widgetAdded.connect((e,n)=>a(n));let l=()=>{let e=n.currentWidget;e&&!r.has(e)&&i(e),s.follow((e&&r.get(e))??null)};eG&&(n.forEach(i),n.widgetAdded.connect((e,n)=>r.has(n)||i(n)),n.currentChanged.connect(l),l()),e.shell.add(s,"right",{rank:300}),o?.add(s,s.id),e.commands.addCommand("nb-sandbox:show",{label:"Sandbox Sidebar",execute:()=>e.shell.activateById(s.id)}),t?.addItem({command:"nb-sandbox:show",category:nw})}},ny={id:"nb-sandbox:plugin",description:"Puts %%sandbox on cells, and takes it off.",autoStart:!0,requires:[w.INotebookTracker],optional:[g.ICommandPalette],activate(e,n,t){let o="nb-sandbox:toggle",s=()=>{var t;let o=n.currentWidget,s=o?.sessionContext.session?.kernel?.name,r=eF(e.serviceManager.kernelspecs,s);return o&&!r?(t=o.content).widgets.filter(e=>t.isSelectedOrActive(e)).map(e=>e.model).filter(e=>"code"===e.type&&!1!==e.getMetadata("editable")):[]},r=()=>e.commands.notifyCommandChanged(o);e.commands.addCommand(o,{label:"Run Selected Cells in the Sandbox",caption:"Put %%sandbox on the selected cells, or take it off",icon:e=>e.toolbar?eK:void 0,isEnabled:()=>s().length>0,isToggled:()=>e1(s()),execute:()=>{!function(e){let n=e1(e);for(let t of e){let e=t.sharedModel.getSource(),o=D(e);if(n)e0.set(t,`${o.trim()}
`),t.sharedModel.updateSource(0,o.length,L(e)?"%%bash\n":"");else if(!o){let n=eZ.exec(e)?.[0]??"",o=e0.get(t),s=void 0!==o&&L(o)===!!n?o:n?"%%sandbox bash\n":"%%sandbox\n";t.sharedModel.updateSource(0,n.length,s)}}}(s()),r()}}),n.activeCellChanged.connect(r),n.selectionChanged.connect(r),n.widgetAdded.connect((e,n)=>n.sessionContext.kernelChanged.connect(r)),t?.addItem({command:o,category:nw})}},nk={id:"nb-sandbox:colours",description:"Colours %%sandbox bash cells as bash.",autoStart:!0,requires:[m.IEditorExtensionRegistry,m.IEditorLanguageRegistry],activate(e,n,t){let o,s,r,i=(s=o=[],r=t.getLanguage("text/x-sh").then(e=>{s=e?.support?x.Prec.highest(e.support):o}),()=>{let e=new x.Compartment,n=(n,t)=>{let r=L(t.sliceString(0,2e3))?s:o;return e.get(n)===r?null:{effects:e.reconfigure(r)}};return[e.of(o),x.EditorState.transactionExtender.of(e=>e.docChanged?n(e.startState,e.newDoc):null),y.ViewPlugin.define(e=>(r.then(()=>{let t=n(e.state,e.state.doc);t&&e.dispatch(t)}),{}))]});n.addExtension({name:"nb-sandbox-bash",factory:({inline:e})=>e?m.EditorExtensionRegistry.createImmutableExtension(i()):null})}},nC={id:"nb-sandbox:opener",description:"Opens a notebook in the sandboxed kernel from the file browser.",autoStart:!0,optional:[v.IFileBrowserFactory,g.ICommandPalette],activate(e,n,t){let o=()=>[...n?.tracker.currentWidget?.selectedItems()??[]].filter(e=>"notebook"===e.type).map(e=>e.path);e.commands.addCommand("nb-sandbox:open",{label:"Open in a Sandbox",icon:eK.bindprops({stylesheet:"menuItem"}),isEnabled:({path:e})=>"string"==typeof e||o().length>0,execute:async({path:n})=>{try{for(let t of"string"==typeof n?[n]:o())await async function(e,n){if(!eG)throw Error("Jupyter's server has not loaded nb-sandbox. Restart Jupyter.");let{sessions:t,kernelspecs:o}=e.serviceManager;await o.refreshSpecs();let s=e=>eF(o,e),r=[o.specs?.default,eB].find(s);if(!r)throw Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup --kernel");await t.refreshRunning();let i=S.PathExt.basename(n),a=[...t.running()].find(e=>e.path===n),l=a&&!s(a.kernel?.name),c=`${i} has a kernel outside the sandbox. End it, and lose its variables?`;if(l&&!await eD({text:c,verb:"End it"}))return;let d=a?t.connectTo({model:a}):await t.startNew({path:n,name:i,type:"notebook",kernel:{name:r}}),h=l?await d.changeKernel({name:r}):d.kernel;if(!h||!s(h.name))throw d.dispose(),Error(`${i} was given another kernel than the sandboxed one, so it was not opened.`);await t.refreshRunning(),await new Promise(e=>{(async function(e,n){let t=new eY,o=g.Notification.emit("Starting the sandboxed kernel…","in-progress",{autoClose:!1});t.follow(e);try{let e=await function(e){return e.watch(!0),new Promise(n=>{window.setTimeout(()=>n(!1),3e4),e.subscribe(()=>{(e.state?.sandbox||e.state?.problem)&&n(e.state.sandbox?.canUseFolder??!1)})})}(t.link);if(g.Notification.dismiss(o),!e)return;await t.link.request("use_folder",{},{ask:e=>eD(e,"Not now").finally(n)})}catch(e){e instanceof $||g.Notification.warning(M(e),{autoClose:!1})}finally{t.dispose()}})(h,e).finally(()=>{e(),d.dispose()})}),await e.commands.execute("docmanager:open",{path:n,factory:"Notebook"})}(e,t)}catch(e){await (0,g.showErrorMessage)("Can't open it in a sandbox",M(e))}}}),t?.addItem({command:"nb-sandbox:open",category:nw})}};document.head.append(Object.assign(document.createElement("style"),{textContent:"#nb-sandbox-sidebar {\n  min-width: 290px !important;\n  background: var(--jp-layout-color1);\n}\n.jp-Cell {\n  --nbs-mark: var(--jp-success-color1);\n}\n.nbs-sandboxed > .jp-Cell-inputWrapper {\n  position: relative;\n  overflow: visible;\n}\n.nbs-sandboxed .jp-InputArea-editor {\n  box-shadow: -3px 0 0 var(--nbs-mark);\n}\n/* On the bottom edge, where it hides no code. The cell's toolbar covers the top. */\n.nbs-cell-mark {\n  position: absolute;\n  right: 6px;\n  bottom: -8px;\n  z-index: 1;\n  padding: 0 6px;\n  border-radius: 3px;\n  background: #2e7d32;\n  color: #fff;\n  pointer-events: none;\n  font: var(--jp-ui-font-size0) / 13px var(--jp-ui-font-family);\n  font-variant-numeric: tabular-nums;\n}\n.nbs-offers {\n  display: flex;\n  flex-wrap: wrap;\n  align-items: center;\n  gap: 6px;\n  overflow: visible;\n  margin: 4px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));\n  color: var(--jp-ui-font-color2);\n  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);\n}\n.nbs-offers button.jp-mod-styled {\n  height: auto;\n  min-height: 26px;\n  border-radius: 3px;\n  line-height: 1.3;\n  letter-spacing: 0;\n  overflow-wrap: anywhere;\n  cursor: pointer;\n}\n.nbs-offers button:disabled {\n  opacity: 0.5;\n}\n.nbs-offers button:focus-visible {\n  outline: 2px solid var(--jp-ui-font-color1);\n  outline-offset: 1px;\n}\n/* Jupyter lets a file's Markdown and HTML name any class. */\n.jp-RenderedHTMLCommon :is(.nbs-cell-mark, .nbs-sandboxed, .nbs-offers, .nbs-badge) {\n  display: none !important;\n}\n.nbs-failed {\n  color: var(--jp-error-color1);\n}\n.jp-Toolbar > .jp-Toolbar-item.nbs-badge {\n  align-items: center;\n  align-self: center;\n  height: 20px;\n  gap: 3px;\n  margin: 0 4px;\n  padding: 0 8px 0 4px;\n  border-radius: 3px;\n  background: #2e7d32;\n  color: #fff;\n  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);\n}\n.nbs-badge span {\n  display: flex;\n}\n.nbs-badge .jp-icon3 {\n  fill: #fff !important;\n}\n.nbs-offers .nbs-question {\n  flex-basis: 100%;\n  color: var(--jp-ui-font-color1);\n}\n.jp-Dialog-body.nbs-question {\n  max-width: 560px;\n}\n.nbs-question,\n.jp-Dialog-body.nbs-question {\n  line-height: 1.6;\n  white-space: pre-wrap;\n  overflow-wrap: anywhere;\n}\n"})),t.d(n,{},{default:[nx,ny,nk,nC]})}}]);