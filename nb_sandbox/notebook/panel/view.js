/* Built from frontend/. It includes Preact:

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE. */
var h,Ne,kn,H,ue,ee,$e,Q,Me,de,pe,Cn,z=Symbol.for("pv"),ne={},te=[],Tn=/^m(i|n|o|s|text|space)$/,Be=Array.isArray,De=te.slice,F=Object.assign;function I(n){n&&n.parentNode&&n.remove()}function X(n,e,t,r,i){var s={type:n,props:e,key:t,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:z,__v:i||++Ne,__i:-1,__u:0};return!i&&h.vnode&&h.vnode(s),s}function w(n){return n.children}function Y(n,e){this.props=n,this.context=e,this.__g=0}function j(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&j(n.__,n.__i+1)}function Re(n){(8&n.__g||(n.__g|=8,H.push(n),ee++))&&ue==h.debounceRendering||((ue=h.debounceRendering)||queueMicrotask)(He)}function He(){try{for(var n,e,t,r,i,s,a,c=1;H.length;)if(h.__k&&h.__k(),H.length>c&&H.sort($e),n=H.shift(),c=H.length,n&&8&n.__g&&(i=n.__P)&&(r=(e=n.__v).__e,s=[],a=[],(t=F({constructor:z},e)).__v=e.__v+1,h.vnode&&h.vnode(t),_e(i,t,e,n.__n,i.namespaceURI,32&e.__u?[r]:null,s,r||j(e),32&e.__u,a),t.__v=e.__v,t.__.__k[t.__i]=t,Ie(s,t,a),e.__=e.__e=null,t.__e!=r))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(p){return p&&(t.__e=p.__e)})}finally{(ee=H.length)&&(ue||queueMicrotask)(He)}}function Ue(n,e,t,r,i,s,a,c,p,d,u){var f,_,l,b,C,g,y,m=r.__k||te;for(Be(e)||(e=[e]),p=Sn(t,e,m,p,g=e.length),f=0;f<g;f++)(l=t.__k[f])!=null&&(_=~l.__i&&m[l.__i]||ne,l.__i=f,y=_e(n,l,_,i,s,a,c,p,d,u),b=l.__e,(_.ref!=l.ref||8&_.__u)&&(_.ref&&fe(_.ref,null,l,_),l.ref&&u.push(l.ref,l.__c||b,l)),C=C||b,!(4&l.__u)||l.__v&&p&&p==_.__e&&typeof l.type=="function"?typeof l.type=="function"&&y!==void 0?p=y:b&&(p=b.nextSibling):p=Oe(l,p,n,!_.__v),_.__&&(_.__=_.__e=null),l.__u&=-21);return t.__e=C,p}function Sn(n,e,t,r,i){var s,a,c,p,d,u,f,_,l,b=t.length,C=b,g=0,y=0,m=n.__k=Array(i);for(s=0;s<i;s++)(a=e[s])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=m[s]=X(null,a):Be(a)?a=m[s]=X(w,{children:a}):a.constructor===z&&a.__b?a=m[s]=X(a.type,a.props,a.key,a.ref,a.__v):m[s]=a,p=s+g,a.__=n,a.__b=n.__b+1,c=null,~(d=a.__i=Pn(a,t,p,C))&&(C--,(c=t[d])&&(c.__u|=2)),c&&c.__v?(a.__u|=16,d==p-1?g--:d==p+1?g++:d!=p&&(d>p?g--:g++,y=1)):(~d||(i>b?g--:i<b&&g++),typeof a.type!="function"&&(a.__u|=4))):m[s]=null;if(y){for(u=[],f=[],s=0;s<i;s++)if((a=m[s])&&16&a.__u){for(g=0,_=u.length;g<_;)u[l=g+_>>1]<a.__i?g=l+1:_=l;u[g]=a.__i,f[s]=g+1}for(g=u.length;s--;)f[s]&&(f[s]==g?g--:m[s].__u|=4)}if(C)for(s=0;s<b;s++)!(c=t[s])||2&c.__u||(c.__e==r&&(r=j(c)),be(c,c));return r}function Oe(n,e,t,r){var i,s,a,c,p;if(typeof n.type=="function"){if(n.props.__P)return e;if(i=n.__k)for(s=0;s<i.length;s++)(a=i[s])&&(a.__=n,e=Oe(a,e,t,!1));return e}for(e&&!e.parentNode&&(e=j(n))&&!e.parentNode&&(e=null),c=n.__e,p=e;p&&p.nodeType==8;)p=p.nextSibling;for(c!=p&&(!r&&t.moveBefore&&c.parentNode?t.moveBefore(c,e):t.insertBefore(c,e||null)),e=c;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Pn(n,e,t,r){var i,s=n.key,a=n.type,c=e[t],p=c&&!(2&c.__u);if(c===null&&s==null||p&&s==c.key&&a==c.type)return t;if(r>(p?1:0)){for(i=t-1;i>=0;i--)if((c=e[i])&&!(2&c.__u)&&s==c.key&&a==c.type)return i;for(i=t+1;i<e.length;i++)if((c=e[i])&&!(2&c.__u)&&s==c.key&&a==c.type)return i}return-1}function Le(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function G(n,e,t,r,i){var s,a;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof r=="string"&&(n.style.cssText=r=""),r)for(e in r)t&&e in t||Le(n.style,e);if(t)for(e in t)r&&t[e]===r[e]||Le(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof r=="function"||(a=pe[e]||(pe[e]=En(e)),(n.__a||(n.__a={}))[e]=de,s=e!=(e=e.replace(Me,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,a,s):n.removeEventListener(e,a,s));else{if(i=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function En(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[Q]==null)e[Q]=de++;else if(e[Q]<this.__a[n])return;return t(h.event?h.event(e):e)}}}function _e(n,e,t,r,i,s,a,c,p,d){var u,f,_,l,b,C,g,y,m,S,x,ce,Se,Pe,O,Ee,D,q,$=e.type;if(e.constructor!==z)return null;128&t.__u&&(p=32&t.__u,u=t.__c.__z)&&(e.__u|=p,f=s=[],u.nodeType==8?c=Z(u,s):s.push(u),c=s[0]||c),(u=h.__b)&&u(e);e:if(typeof $=="function"){_=a.length;try{if(y=e.props,m=(u=$.prototype)&&u.render,S=(u=$.contextType)&&r[u.__c],x=u?S?S.props.value:u.__:r,(l=t.__c)?(e.__c=l,2&l.__g&&(l.__g|=1)):(m?e.__c=l=new $(y,x):(e.__c=l=new Y(y,x),l.constructor=$,l.render=Rn),S&&S.sub(l),l.state||(l.state={}),l.__n=r,l.__g|=8,l.__h=[],l.__k=[]),m&&(l.__s||(l.__s=l.state),$.getDerivedStateFromProps&&(l.__s==l.state&&(l.__s=F({},l.__s)),F(l.__s,$.getDerivedStateFromProps(y,l.__s)))),b=l.props,C=l.state,l.__v=e,t.__c){if(y!==b&&m&&!$.getDerivedStateFromProps&&l.componentWillReceiveProps&&l.componentWillReceiveProps(y,x),e.__v==t.__v&&!(8&l.__g)||!(4&l.__g)&&l.shouldComponentUpdate&&l.shouldComponentUpdate(y,l.__s,x)===!1){e.__v!=t.__v&&(l.props=y,l.state=l.__s,l.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(R){R&&(R.__=e)}),te.push.apply(l.__h,l.__k),l.__k=[],l.__h.length&&a.push(l),c=j(t);break e}l.componentWillUpdate&&l.componentWillUpdate(y,l.__s,x),m&&l.componentDidUpdate&&l.__h.push(function(){l.componentDidUpdate(b,C,g)})}else m&&!$.getDerivedStateFromProps&&l.componentWillMount&&l.componentWillMount(),m&&l.componentDidMount&&l.__h.push(l.componentDidMount);l.context=x,l.props=y,l.__P=n,l.__g&=-5,ce=h.__r,Se=m?1:25;do l.__g&=-9,ce&&ce(e),u=l.render(l.props,l.state=l.__s,l.context);while(8&l.__g&&--Se);m&&(te.push.apply(l.__h,l.__k),l.__k=[]),l.state=l.__s,l.getChildContext&&(r=F({},r,l.getChildContext())),m&&t.__c&&l.getSnapshotBeforeUpdate&&(g=l.getSnapshotBeforeUpdate(b,C)),Pe=u&&u.type===w&&u.key==null?u.props.children:u,y.__P&&(u=c,i=(n=y.__P).namespaceURI,p=s=null,t.props&&t.props.__P!=n&&(t.__k.some(function(R){R&&be(R,R)}),t.__k=null),c=t.__k&&j(t,0)),c=Ue(n,Pe,e,t,r,i,s,a,c,p,d),y.__P&&(e.__e=null,c=u),e.__u&=-161,f&&f.some(I),l.__h.length&&a.push(l),1&l.__g&&(l.__g&=-4)}catch(R){if(a.length=_,e.__v=null,p||s)if(R&&R.then){if(e.__u|=128|p,s){for(~(D=s.indexOf(c||void 0))||(D=s.length);(q=s[D-1])&&q.nodeType==8;)D--;for(;D<s.length;D++)if(q=s[D])if(s[D]=null,O){if(q==Ee)break}else{if(q.nodeType!=8)break;q.data.startsWith("$s")&&(Ee=Z(O=q))}}if(!O){for(;c&&c.nodeType==8&&c.nextSibling;)c=c.nextSibling;O=c}(u=Z(O=e.__c.__z||(e.__c.__z=O)))?(e.__e=O,c=u):e.__e=c,c=c&&c.nextSibling}else s&&s.some(I);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Ae){Ae&&(Ae.__=e)}),R&&R.then||qe(e),(u=t.__c)&&u.__v!=e&&((e.__c=u).__v=e),h.__e(R,e,t)}}else c=e.__e=An(t.__e,e,t,r,i,s,a,p,d,n);return(u=h.diffed)&&u(e),c}function Z(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function qe(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(qe))}function Ie(n,e,t){for(var r=0;r<t.length;)fe(t[r++],t[r++],t[r++]);h.__c&&h.__c(e,n),n.some(function(i){try{n=i.__h,i.__h=[],n.some(function(s){s.call(i)})}catch(s){h.__e(s,i.__v)}})}function An(n,e,t,r,i,s,a,c,p,d){var u,f,_,l,b,C,g,y,m=t.props||ne,S=e.props,x=e.type;if(x=="svg"?i="http://www.w3.org/2000/svg":x=="math"?i="http://www.w3.org/1998/Math/MathML":i||(i="http://www.w3.org/1999/xhtml"),s){for(u=0;u<s.length;u++)if((b=s[u])&&(x?b.localName==x:b.nodeType==3)){n=b,s[u]=null;break}}if(!n){if(y=d.ownerDocument||document,!x)return y.createTextNode(S);n=y.createElementNS(i,x,S.is?S:d),c&&(h.__m&&h.__m(e,s),c=!1),s=null}if(x){if(d=x=="template"&&n.content||n,s=x=="textarea"&&S.defaultValue!=null?null:s&&De.call(d.childNodes),!c&&s)for(m={},u=0;u<n.attributes.length;u++)m[(b=n.attributes[u]).name]=b.value;for(u in m)b=m[u],u=="dangerouslySetInnerHTML"?_=b:u=="children"||u in S||u=="value"&&"defaultValue"in S||u=="checked"&&"defaultChecked"in S||G(n,u,null,b,i);for(u in S)b=S[u],u=="children"?l=b:u=="dangerouslySetInnerHTML"?f=b:u=="value"?C=b:u=="checked"?g=b:c&&typeof b!="function"||m[u]===b||G(n,u,b,m[u],i);f?(c||_&&(f.__html==_.__html||f.__html==n.innerHTML)||(n.innerHTML=f.__html),e.__k=[]):(_&&(n.textContent=""),(x=="foreignObject"||i=="http://www.w3.org/1998/Math/MathML"&&Tn.test(x))&&(i="http://www.w3.org/1999/xhtml"),Ue(d,l,e,t,r,i,s,a,s?s[0]:t.__k&&j(t,0),c,p),s&&s.some(I)),c&&x!="textarea"||(u="value",x=="progress"&&C==null?n.removeAttribute(u):C==null||C===n[u]&&(x!="progress"||C)||G(n,u,C,m[u],i),u="checked",g!=null&&g!=n[u]&&G(n,u,g,m[u],i))}else m===S||c&&n.data==S||(n.data=S);return n}function fe(n,e,t,r){try{typeof n=="function"?e?e.__x=n(e)||1:r&&(r=r.__c||r.__e)&&(e=r.__x)&&(r.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(i){h.__e(i,t)}}function be(n,e,t){var r,i,s,a;if(h.unmount&&h.unmount(n),!(r=n.ref)||r.current&&r.current!=n.__e||fe(r,null,e,n),r=n.__c){if(r.componentWillUnmount)try{r.componentWillUnmount()}catch(c){h.__e(c,e)}r.__P=r.__n=null}if(r=n.__k)for(a=0;a<r.length;a++)r[a]&&be(r[a],e,typeof n.type!="function"||t&&!n.props.__P);t||((r=n.__c)&&(r=r.__z)&&(i=Z(r,s=[]))&&(r==n.__e&&s.some(I),I(i),I(r)),I(n.__e)),n.__e=n.__c=n.__=null}function Rn(n,e,t){return this.constructor(n,t)}function me(n,e){var t,r,i,s;h.__&&h.__(n,e),e.nodeType==9&&(e=e.documentElement),r=(t=n&&32&n.__u)?null:e.__k,e.__k=X(w,{children:[n]}),i=[],s=[],_e(e,e.__k,r||ne,ne,e.namespaceURI,r?null:e.firstChild?De.call(e.childNodes):null,i,r?r.__e:e.firstChild,t,s),Ie(i,e.__k,s),e.__k.props.children=null}h={__e:function(n,e,t,r){for(var i,s,a;e=e.__;)if((i=e.__c)&&(e=i.__v)&&!(1&i.__g)){i.__g|=4;try{if((a=(s=i.constructor)&&s.getDerivedStateFromError)&&i.setState(s.getDerivedStateFromError(n)),i.componentDidCatch&&(i.componentDidCatch(n,r||{}),a=1),a&&8&i.__g)return void(i.__g|=2)}catch(c){n=c}}throw ee=0,n}},Ne=0,kn=function(n){return n!=null&&n.constructor===z},Y.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=F({},this.state)),typeof n=="function"&&(n=n(F({},t),this.props)),n&&(F(t,n),this.__v&&(e&&this.__k.push(e),Re(this)))},Y.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),Re(this))},Y.prototype.render=w,H=[],ee=0,$e=function(n,e){return n.__v.__b-e.__v.__b},Q=Symbol(),Me=/(PointerCapture)$|Capture$/i,de=0,pe={},Cn=0;var Nn=800,K=class extends Error{};function he(n){return n instanceof Error?n.message:String(n)}var oe=class{constructor(e){this.send=e;this.presence="connecting";this.state=null;this.listeners=new Set;this.pending=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0;this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,t])=>e.includes(t.op)).map(([t])=>t)}watch(e,t=this.watching.sandbox){this.watching={on:e,sandbox:t},this.presence==="connected"&&this.request("watch",this.watching).catch(()=>{})}async request(e,t={},r={}){let i=[];for(;;){let s=await this.exchange(e,t,i,r);if(s.error!==void 0)throw new Error(s.error);if(!s.question)return s.value;if(!await r.ask?.(s.question))throw new K;i.push(s.question.text)}}receive(e){if(e.type!=="turn"){if(e.type==="state")this.takeState(e.state);else if(e.type==="accepted"||e.type==="reply"){let t=this.pending.get(e.id);if(!t)return;window.clearTimeout(t.timer),t.isHeldUp=!1,e.type==="reply"&&(this.pending.delete(e.id),t.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if(this.presence==="connected"){if(e.protocol!==2){this.presence="mismatch";return}this.state=e.problem?e:{sandbox:this.state?.sandbox,...e};for(let[t,r]of Object.entries(e.progress))this.pending.get(t)?.onProgress?.(r)}}takePresence(e){this.presence=e==="absent"&&this.presence==="gone"?"gone":e,this.state=null;for(let[t,r]of this.pending)window.clearTimeout(r.timer),r.resolve({type:"reply",id:t,error:"The connection to the kernel has ended."});this.pending.clear(),e==="connected"&&this.watch(this.watching.on)}exchange(e,t,r,{sandbox:i,onProgress:s}){let a=`${this.prefix}-${++this.count}`;return this.presence!=="connected"?Promise.resolve({type:"reply",id:a,error:"The kernel is not connected."}):new Promise(c=>{let p=window.setTimeout(()=>{d.isHeldUp=!0,this.notify()},Nn),d={op:e,resolve:c,onProgress:s,timer:p,isHeldUp:!1};this.pending.set(a,d),this.send({id:a,op:e,args:t,sandbox:i,agreed:r}),this.notify()})}notify(){for(let e of[...this.listeners])e()}};var Ge,E,Fe,ge=Object.is,re=0,Qe=[],se=[],P=h,je=P.__r,ze=P.diffed,Ke=P.__c,We=P.unmount;function ie(n){var e=Ge++;P.__h&&P.__h(E,e,re||n),re=0;var t=E.__H||(E.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function k(n){return re=1,ye(Ye,n)}function ye(n,e,t){var r,i=ie(2);return i.t=n,i.__c||(i.__=[t?t(e):Ye(void 0,e),function(s){var a=(i.__N||i.__)[0],c=i.t(a,s);ge(a,c)||(i.__N=[c,i.__[1]],i.__c.setState({}))}],i.__c=E,E.__f||(E.__f=!0,E.shouldComponentUpdate=(r=E.shouldComponentUpdate,function(s,a,c){var p=this.__H;if(!p)return!0;var d=!1,u=this.props!=s;if(p.__.some(function(_){_.__N&&(d=!0,ge(_.__[0],_.__N[0])||(u=!0))}),r){var f=r.call(this,s,a,c);return d?f||u:f}return!d||u}))),i.__}function xe(n,e){var t=ie(3);!P.__s&&we(t.__H,e)&&(t.__P=!0,t.__=n,t.u=e,E.__H.__h.push(t))}function ae(n,e){var t=ie(4);!P.__s&&we(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,E.__h.push(t))}function M(n){return re=5,$n(function(){return{current:n}},[])}function $n(n,e){var t=ie(7);return we(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function Xe(n){for(var e,t=[],r=function(){try{W(e)}catch(i){n?P.__e(i,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw i},t.push(e))}};e=se.shift();)r();se=t}function Mn(){var n;do for(Xe(1);n=Qe.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(W),e.__h.some(ve),e.__h=[]}catch(t){e.__h=[],P.__e(t,n.__v)}}while(se.length)}P.__k=Xe,P.__r=function(n){je&&je(n);var e=n.__c,t=e.__H;t&&(E==e?e.__h=[]:(t.__h.some(W),t.__h.some(ve)),t.__h=[],t.__.some(function(r){r.__N&&(r.__=r.__N),r.u=r.__N=void 0})),E=e,Ge=0},P.diffed=function(n){ze&&ze(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&Je(Qe.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),E=null},P.__c=function(n,e){e.some(function(t){try{t.__h.some(W),t.__h=t.__h.filter(function(r){return!r.__||ve(r)})}catch(r){t.__h=[function(){throw r}]}}),Ke&&Ke(n,e)},P.unmount=function(n){We&&We(n);var e,t,r=n.__c;r&&r.__H&&(r.__H.__.some(function(i){try{if(i.__P&&i.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}i.__P=t,Je(se.push(i))}else W(i)}catch(s){e=s}}),r.__H=void 0,e&&P.__e(e,r.__v))};var Ve=typeof requestAnimationFrame=="function";function Bn(n){var e=function(){clearTimeout(t),Ve&&cancelAnimationFrame(r),setTimeout(n)},t=setTimeout(e,35),r=Ve&&requestAnimationFrame(e)}function Je(n){n!=1&&Fe==P.requestAnimationFrame||((Fe=P.requestAnimationFrame)||Bn)(Mn)}function W(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function ve(n){n.__c=n.__()}function we(n,e){return!n||n.length!=e.length||e.some(function(t,r){return!ge(t,n[r])})}function Ye(n,e){return typeof e=="function"?e(n):e}function Ze(n,e){let[t,r]=k(null),[i,s]=k(null),a=M(null);xe(()=>()=>a.current?.answer(!1),[]);let c=f=>new Promise(_=>{a.current?.answer(!1);let l=b=>{a.current=null,s(null),_(b)};s(a.current={...f,answer:l})}),p=(f,_,l)=>n.request(f,_,{sandbox:e.key,ask:c,onProgress:l}),d=async f=>{try{let _=await f();return r(_?.text?{text:_.text,tone:_.warning?"warning":"plain"}:null),!0}catch(_){return r(_ instanceof K?null:{text:he(_),tone:"error"}),!1}};return{link:n,box:e,report:t,asking:i,say:r,request:p,attempt:d,act:(f,_,l)=>{r({text:f,tone:"plain"});let b=C=>r({text:f,tone:"plain",progress:C});return d(()=>p(_,l,b))}}}function L({link:n,box:e},t,r={},i=0){let[s,a]=k({for:"",value:null,error:""}),c=M(!1),p=JSON.stringify([e.version,e.calls.length>0,r,i]);return xe(()=>{if(c.current||s.for===p)return;c.current=!0;let d=(u,f)=>{c.current=!1,a({for:p,value:u,error:f})};n.request(t,r,{sandbox:e.key}).then(u=>d(u,""),u=>d(null,he(u)))}),s}function en(n){return String(n<10?Math.round(n*10)/10:Math.round(n))}function A(n){let[e,t]=[n,"B"];for(let r of["kB","MB","GB","TB"]){if(e<1e3)break;[e,t]=[e/1024,r]}return`${en(e)} ${t}`}function le(n){return n>0&&n<.9995?`${Math.round(n*1e3)} ms`:`${en(n)} s`}function ke(n){return new Date(n*1e3).toLocaleTimeString([],{hourCycle:"h23"})}function nn(n){return new Date(n*1e3).toLocaleString([],{dateStyle:"medium",timeStyle:"short"})}function N(n,e,t=`${e}s`){return`${n.toLocaleString("en")} ${n===1?e:t}`}var Dn=Symbol.for("pv"),Hn=0;function o(n,e,t,r,i,s){e||(e={});var a,c,p=e;if("ref"in p&&typeof n!="function")for(c in p={},e)c=="ref"?a=e[c]:p[c]=e[c];var d={type:n,props:p,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Dn,__v:--Hn,__i:-1,__u:0};return(i||s)&&(d.__source=i,d.__self=s),h.vnode&&h.vnode(d),d}var U="The sandbox is not running. A cell, or Start, starts it.";function T({children:n}){return o("div",{class:"nbs-empty",children:n})}function v(n){let{kind:e,...t}=n;return o("button",{type:"button",class:`nbs-button nbs-${e??"plain"}`,...t})}function B({text:n}){let e=[...n];return o("span",{class:"nbs-name nbs-code",title:n,children:[o("span",{children:e.slice(0,-14).join("")}),o("span",{children:e.slice(-14).join("")})]})}function Ce({good:n,children:e}){return o("span",{class:`nbs-badge nbs-${n?"on":"bad"}`,children:e})}function V(n){if(!n.rows.length)return o(T,{children:n.empty});let e=Object.values(n.columns).map(t=>t.replace(/\w+/g,"nbs-$&"));return o("table",{children:[o("thead",{children:o("tr",{children:Object.keys(n.columns).map((t,r)=>o("th",{class:e[r],children:t}))})}),o("tbody",{children:n.rows.map(t=>o("tr",{children:t.map((r,i)=>o("td",{class:e[i],children:r}))}))})]})}var Un="The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (\u25A0).";function tn({actions:{asking:n,report:e,box:t,link:r}}){if(n)return o(On,{asking:n},n.text);let i=r.heldUp.length?{text:Un,tone:"warning"}:e,s=i===e&&e?.progress,a=t.live?`${N(t.processes,"process","processes")}, in ${t.cwd}`:"";return o("div",{class:"nbs-footer",role:"status",children:[o("div",{class:`nbs-message nbs-${i?.tone??"dim"}`,children:[i?i.text:a||t.reason,s&&` ${A(s.done)} of ${A(s.total)}`]}),s&&o("progress",{value:s.done,max:s.total||1})]})}function On({asking:n}){let e=M(null);return ae(()=>{let t=document.activeElement;return e.current?.querySelector("button:last-child")?.focus(),()=>t?.focus()},[]),o("div",{class:"nbs-footer",role:"alertdialog","aria-label":n.text,ref:e,onKeyDown:t=>t.key==="Escape"&&n.answer(!1),children:[o("div",{class:"nbs-message nbs-warning",children:n.text}),o("div",{class:"nbs-row",children:[o(v,{kind:"danger",onClick:()=>n.answer(!0),children:["Yes, ",n.verb.toLowerCase()]}),o(v,{onClick:()=>n.answer(!1),children:"Cancel"})]})]})}var qn=["download","end_upload","run","save","load","start","take_offer"];function on({actions:n}){let{box:e,link:t,act:r}=n,[i]=e.calls,s=t.running(qn),a=n.report?.stop,c=!!(i||s.length||a),p=()=>{if(a&&!i&&!s.length)return a();let d=e.calls.map(u=>u.number);return n.attempt(()=>n.request("stop",{calls:d,tasks:s}))};return o("div",{class:"nbs-header",children:[o("div",{class:"nbs-row",children:[o("select",{class:"nbs-picker","aria-label":"Sandbox",value:e.key,onChange:d=>t.watch(!0,d.currentTarget.value),children:e.choices.map(({key:d,name:u})=>o("option",{value:d,children:u}))}),o("span",{class:`nbs-state nbs-${e.state}`,children:e.state}),o("span",{class:`nbs-line nbs-dim ${i?"nbs-code":""}`,children:[i?i.code:e.live&&`on ${e.engine}`,e.calls.length>1&&` and ${e.calls.length-1} more`]})]}),o("div",{class:"nbs-row nbs-controls",children:[o(v,{kind:c?"danger":void 0,disabled:!c,title:"Stop the running code",onClick:p,children:"Stop"}),o(v,{disabled:!e.undoDepth||!!i,title:`Put variables, env and cwd back to before the last cell (${e.undo||"off"})`,onClick:()=>r("Undoing\u2026","undo"),children:"Undo"}),e.live?o(v,{title:"End every process",onClick:()=>r("Restarting\u2026","restart"),children:"Restart"}):o(v,{title:"Start the sandbox",onClick:()=>r("Starting\u2026","start"),children:"Start"}),o(v,{title:"Start afresh, with no files",onClick:()=>r("Resetting\u2026","reset"),children:"Reset"})]}),o(In,{actions:n})]})}function In({actions:{box:n}}){let{limits:e,live:t}=n,[r]=n.calls,i=r?.limit??e.timeout,s=N(e.cpus,"core")+(n.cpusEnforced?"":", not enforced");return o("div",{class:"nbs-meters",children:[o(Te,{name:"Memory",value:t?A(n.memory):"",limit:e.memory?A(e.memory):"",share:e.memory&&n.memory/e.memory}),o(Te,{name:"CPU",value:t?n.cores.toFixed(1):"",limit:e.cpus?s:"",share:e.cpus&&n.cores/e.cpus}),o(Te,{name:"Time",value:r?`${r.elapsed.toFixed(1)} s`:"",limit:i?le(i):"",share:r&&i?r.elapsed/i:0})]})}function Te(n){let{name:e,value:t,limit:r}=n,i=Math.round(Math.min(n.share,1)*100);return o("div",{class:"nbs-meter",role:"meter","aria-label":e,"aria-valuenow":i,children:[o("div",{children:[o("span",{class:"nbs-dim",children:e}),o("span",{children:[o("b",{children:t})," ",o("span",{class:"nbs-dim",children:r?`${t?"of":"limit"} ${r}`:"no limit"})]})]}),o("div",{class:"nbs-track",children:o("div",{class:i>=85?"nbs-high":"",style:{width:`${i}%`}})})]})}var rn=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
`;function sn({actions:n}){let{box:e}=n;return e.project?e.live?o(jn,{actions:n}):o(T,{children:U}):o(T,{children:[o("p",{children:"The sandbox has no project, so it sees none of your files."}),e.canUseFolder&&o(v,{title:"Give the sandbox a private copy of the notebook's folder",onClick:()=>n.act("Copying the folder\u2026","use_folder"),children:"Use this folder"})]})}function jn({actions:n}){let[e,t]=k(""),[r,i]=k(0),{value:s,error:a}=L(n,"changes",{chosen:e},r),c=o(v,{onClick:()=>i(r+1),children:"Refresh"});if(!s&&!a)return null;if(!s?.total)return o(T,{children:[o("p",{children:a||"The sandbox has changed none of the project's files."}),c]});let{chosen:p,digest:d}=s,u=p?"this file":"all";return o(w,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-place",children:N(s.total,"change")}),o(v,{kind:"primary",onClick:()=>n.act("Applying\u2026","apply",{chosen:p,digest:d}),children:["Apply ",u]}),o(v,{onClick:()=>n.act("Discarding\u2026","discard",{chosen:p,digest:d}),children:["Discard ",u]})]}),o("ul",{class:"nbs-list nbs-short",children:s.changes.map(({key:f,path:_,kind:l})=>o("li",{children:o("button",{type:"button",class:"nbs-entry","aria-pressed":f===p,onClick:()=>t(f===p?"":f),children:[o(B,{text:_}),o("span",{class:`nbs-kind-${l}`,children:l})]})},f))}),o("pre",{class:"nbs-diff",children:s.lines.map(([f,_])=>o("div",{class:`nbs-diff-${f}`,children:_}))})]})}function an({actions:n}){let[e,t]=k(""),{value:r,error:i}=L(n,"checkpoints"),s=async()=>{await n.act("Saving\u2026","save",{label:e})&&t("")};return o(w,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("input",{type:"text",placeholder:"Label of a new checkpoint","aria-label":"Label of a new checkpoint",value:e,onInput:a=>t(a.currentTarget.value),onKeyDown:a=>a.key==="Enter"&&!a.isComposing&&s()}),o(v,{title:"Keep the files, env, cwd and variables",onClick:s,children:"Save"})]}),o("ul",{class:"nbs-list",children:r?.map(a=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[o(B,{text:a.label}),o("div",{class:"nbs-dim",children:[nn(a.created),", ",A(a.size),", ",N(a.variables,"variable")]})]}),o(v,{onClick:()=>n.act("Loading\u2026","load",{label:a.label}),children:"Load"})]},a.label))}),(i||r?.length===0)&&o(T,{children:i||"No checkpoints yet."})]})}function zn(n){return new Promise((e,t)=>{let r=new FileReader;r.onload=()=>e(String(r.result).replace(/^[^,]*,/,"")),r.onerror=()=>t(r.error),r.readAsDataURL(n)})}async function ln(n,e,t){let{request:r,say:i}=n,s=await r("begin_upload",{folder:e,name:t.name,size:t.size}),a=!1,c=()=>a=!0;try{for(let p=0;p<t.size;p+=1048576){let d={done:p,total:t.size};if(i({text:`Uploading ${t.name}:`,tone:"plain",progress:d,stop:c}),await r("add_to_upload",{key:s,data:await zn(t.slice(p,p+1048576))}),a)throw new Error("Stopped.")}}catch(p){throw r("end_upload",{key:s,keep:!1}).catch(()=>{}),p}return r("end_upload",{key:s,keep:!0},p=>i({text:`Writing ${t.name}:`,tone:"plain",progress:p}))}function cn({actions:n}){let[e,t]=k(""),[r,i]=k(0),{value:s,error:a}=L(n,"folder",{path:e},r),c=M(null);if(!n.box.live)return o(T,{children:U});if(!s)return o(T,{children:a&&o(w,{children:[a," ",o(v,{onClick:()=>t(""),children:"Back"})]})});let{parent:p,entries:d}=s,u=async f=>{let _=[...f.files??[]];f.value="";for(let l of _)if(!await n.attempt(()=>ln(n,s.path,l)))return};return o(w,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-place",children:o(B,{text:s.shown})}),o(v,{onClick:()=>i(r+1),children:"Refresh"}),o(v,{onClick:()=>c.current?.click(),children:"Upload"}),o("input",{type:"file",multiple:!0,hidden:!0,ref:c,onChange:f=>u(f.currentTarget)})]}),s.total>d.length&&o("div",{class:"nbs-note-line",children:["The first ",d.length.toLocaleString("en")," of ",s.total.toLocaleString("en"),"."]}),o("ul",{class:"nbs-list",children:[p!==null&&o("li",{children:o("button",{type:"button",class:"nbs-entry","aria-label":"Up",onClick:()=>t(p),children:o(B,{text:"../"})})}),d.map(f=>o("li",{children:[f.folder?o("button",{type:"button",class:"nbs-entry",onClick:()=>t(f.path),children:o(B,{text:`${f.name}/`})}):o("span",{class:"nbs-entry",children:[o(B,{text:f.name}),o("span",{class:"nbs-dim",children:A(f.size)})]}),o("button",{type:"button",class:"nbs-icon","aria-label":`Download ${f.name}`,title:"Copy it to the notebook's folder",onClick:()=>n.act(`Downloading ${f.name}\u2026`,"download",{path:f.path}),children:o("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},f.path))]}),!s.total&&o(T,{children:"This folder is empty."})]})}function un({actions:n}){let[e,t]=k(0),{jobs:r}=n.box,i=r.find(s=>s.number===e)??r[0];return i?o("div",{class:"nbs-run",children:[o("ul",{class:"nbs-list nbs-short",children:r.map(s=>o("li",{children:o("button",{type:"button",class:"nbs-entry","aria-pressed":s===i,onClick:()=>t(s.number),children:[o("span",{class:"nbs-line nbs-code",children:[s.number,": ",s.command]}),o("span",{class:s.running?"nbs-on":"nbs-dim",children:s.state})]})},s.number))}),o(Kn,{actions:n,job:i},i.number)]}):o(T,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})}function Kn({actions:n,job:e}){let{number:t}=e,[r,i]=k(""),{value:s,error:a}=L(n,"job_output",{number:t},e.size),c=async()=>{await n.act("","send_to_job",{number:t,text:r})&&i("")};return o(w,{children:[o("div",{class:"nbs-screen",children:o("div",{children:o("pre",{children:a||s})})}),e.running&&o("div",{class:"nbs-row",children:[o("input",{type:"text",placeholder:"A line for its input","aria-label":"A line for its input",value:r,onInput:p=>i(p.currentTarget.value),onKeyDown:p=>p.key==="Enter"&&!p.isComposing&&c()}),o(v,{kind:"danger",onClick:()=>n.act("Killing\u2026","kill_job",{number:t}),children:"Kill"})]})]})}function pn({actions:n,hidden:e}){let[t,r]=k(""),[i,s]=k("python"),[a,c]=k(null),[p,d]=k(!1),u=async()=>{p||!t.trim()||(d(!0),c(null),await n.attempt(async()=>(c(await n.request("run",{code:t,language:i},c)),null)),d(!1))};return o("div",{class:"nbs-run",hidden:e,children:[o("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:_=>r(_.currentTarget.value),onKeyDown:_=>{_.key!=="Enter"||!(_.shiftKey||_.ctrlKey||_.metaKey)||(_.preventDefault(),u())}}),o("div",{class:"nbs-row",children:[o("select",{"aria-label":"Language",onChange:_=>s(_.currentTarget.value),children:[o("option",{value:"python",children:"Python"}),o("option",{value:"bash",children:"bash"})]}),o(v,{kind:"primary",disabled:p,onClick:u,children:"Run"})]}),o("div",{class:"nbs-screen",children:o("div",{children:[o("pre",{children:a?.pieces.map(([_,l])=>o("span",{class:`nbs-${_}`,children:l}))}),a?.image&&o("img",{alt:"Output",src:`data:image/png;base64,${a.image}`})]})})]})}var dn={on:["\u2713","in force"],off:["!","not in force"],note:["i","note"]};function _n({actions:{box:n}}){return n.live?o("div",{class:"nbs-grid",children:n.protections.map(({kind:e,title:t,detail:r})=>o("div",{class:"nbs-item",children:[o("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":dn[e][1],children:dn[e][0]}),o("span",{children:t}),o("span",{class:"nbs-dim",children:r})]}))}):o(T,{children:U})}function fn({actions:n}){let{value:e,error:t}=L(n,"variables"),r=M(null);e&&"rows"in e&&(r.current=e),n.box.live||(r.current=null);let i=r.current;return n.box.live?t||!i?o(T,{children:t||"They are listed when Python is idle."}):o(w,{children:[e!==i&&o("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),i.total>i.rows.length&&o("div",{class:"nbs-note-line",children:["The first ",i.rows.length," of ",N(i.total,"variable"),"."]}),o(V,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:i.rows,empty:"No variables yet."})]}):o(T,{children:U})}function bn({actions:{box:n}}){let e=n.live?[[o("span",{class:"nbs-dim",children:"cwd"}),n.cwd],...n.env]:[];return o(V,{columns:{Name:"code",Value:"code wide"},rows:e,empty:U})}function mn({actions:{box:n}}){return o(V,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:n.history.map(e=>[ke(e.ended),e.kind,o("span",{title:e.lines.join(`
`),children:e.lines.join(" \u21B5 ")}),o(Ce,{good:e.result==="ok",children:e.result}),le(e.elapsed)]),empty:"Nothing has run yet."})}function hn({actions:{box:n}}){return o(V,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:n.traffic.map(e=>[ke(e.time),o(w,{children:[o("div",{class:"nbs-code",children:e.host}),o("div",{class:"nbs-dim",children:e.reason})]}),o(Ce,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${A(e.sent)} / ${A(e.received)}`]),empty:n.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})}var gn={Protections:_n,Variables:fn,Files:cn,Changes:sn,Jobs:un,Environment:bn,History:mn,Network:hn,Checkpoints:an},J=[...Object.keys(gn),"Run"];function vn(n){let{actions:e,tab:t,setTab:r}=n,i=gn[t];return o(w,{children:[o("div",{class:"nbs-tabs",role:"tablist",onKeyDown:a=>{let c=J.indexOf(t),p={ArrowRight:c+1,ArrowLeft:c-1,Home:0,End:-1}[a.key];if(p===void 0)return;a.preventDefault();let d=(p+J.length)%J.length;a.currentTarget.children[d].focus(),r(J[d]??t)},children:J.map(a=>o("button",{type:"button",role:"tab","aria-selected":a===t,tabIndex:a===t?0:-1,onClick:()=>r(a),children:a}))}),o("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,children:[i&&o(i,{actions:e}),o(pn,{actions:e,hidden:t!=="Run"})]})]})}var Wn={connecting:"Connecting to the kernel\u2026",connected:"Waiting for the kernel\u2026",absent:"This notebook has no sandbox yet. Run a cell that starts with %%sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function Vn({place:n,children:e}){return o("div",{class:`nbs-panel nbs-in-${n} tex2jax_ignore mathjax_ignore`,children:[o("style",{children:rn}),e]})}function yn({link:n,place:e,kernel:t}){let[,r]=ye(f=>f+1,0),[i,s]=k("Protections");ae(()=>n.subscribe(()=>r(void 0)),[n]);let{state:a,presence:c}=n,p=t!==void 0&&(a?a.kernel!==t:c==="absent"),d=p?void 0:a?.sandbox,u=p?"gone":c;return o(Vn,{place:e,children:d?o(Jn,{link:n,box:d,tab:i,setTab:s},`${a?.kernel} ${d.key}`):o(T,{children:[!p&&a?.problem||Wn[u],u==="gone"&&e==="output"&&" Run this cell again."]})})}function Jn(n){let e=Ze(n.link,n.box);return o(w,{children:[o(on,{actions:e}),o(vn,{actions:e,tab:n.tab,setTab:n.setTab}),o(tn,{actions:e})]})}function xn(n,e){let t=Math.random().toString(36).slice(2),r=0,i=new oe(s=>n({...s,turn:r}));return n({opened:t}),i.receive({type:"connected"}),i.watch(!0),me(o(yn,{link:i,place:"output"}),e),{receive(s){r=s.turn??r,i.receive(s)},close(){i.presence==="connected"&&n({closed:t}),me(null,e)}}}var wn=["comm:close","comm_live_update","destroy"];function Gn({model:n,el:e}){let t=xn(i=>n.send(i),e),r=()=>t.receive({type:"gone"});n.on("msg:custom",t.receive);for(let i of wn)n.on(i,r);return()=>{n.off("msg:custom",t.receive);for(let i of wn)n.off(i,r);t.close()}}var So={render:Gn};export{So as default};
