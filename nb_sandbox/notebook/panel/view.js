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
var y,Fe,Dn,D,he,ie,Ie,te,je,ve,ge,Un,G=Symbol.for("pv"),ae={},le=[],Fn=/^m(i|n|o|s|text|space)$/,qe=Array.isArray,ze=le.slice,q=Object.assign;function j(n){n&&n.parentNode&&n.remove()}function oe(n,e,t,r,s){var i={type:n,props:e,key:t,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:G,__v:s||++Fe,__i:-1,__u:0};return!s&&y.vnode&&y.vnode(i),i}function m(n){return n.children}function re(n,e){this.props=n,this.context=e,this.__g=0}function z(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&z(n.__,n.__i+1)}function De(n){(8&n.__g||(n.__g|=8,D.push(n),ie++))&&he==y.debounceRendering||((he=y.debounceRendering)||queueMicrotask)(We)}function We(){try{for(var n,e,t,r,s,i,a,l=1;D.length;)if(y.__k&&y.__k(),D.length>l&&D.sort(Ie),n=D.shift(),l=D.length,n&&8&n.__g&&(s=n.__P)&&(r=(e=n.__v).__e,i=[],a=[],(t=q({constructor:G},e)).__v=e.__v+1,y.vnode&&y.vnode(t),ye(s,t,e,n.__n,s.namespaceURI,32&e.__u?[r]:null,i,r||z(e),32&e.__u,a),t.__v=e.__v,t.__.__k[t.__i]=t,Ge(i,t,a),e.__=e.__e=null,t.__e!=r))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(p){return p&&(t.__e=p.__e)})}finally{(ie=D.length)&&(he||queueMicrotask)(We)}}function Ke(n,e,t,r,s,i,a,l,p,d,u){var f,b,c,_,w,g,x,v=r.__k||le;for(qe(e)||(e=[e]),p=In(t,e,v,p,g=e.length),f=0;f<g;f++)(c=t.__k[f])!=null&&(b=~c.__i&&v[c.__i]||ae,c.__i=f,x=ye(n,c,b,s,i,a,l,p,d,u),_=c.__e,(b.ref!=c.ref||8&b.__u)&&(b.ref&&we(b.ref,null,c,b),c.ref&&u.push(c.ref,c.__c||_,c)),w=w||_,!(4&c.__u)||c.__v&&p&&p==b.__e&&typeof c.type=="function"?typeof c.type=="function"&&x!==void 0?p=x:_&&(p=_.nextSibling):p=Ve(c,p,n,!b.__v),b.__&&(b.__=b.__e=null),c.__u&=-21);return t.__e=w,p}function In(n,e,t,r,s){var i,a,l,p,d,u,f,b,c,_=t.length,w=_,g=0,x=0,v=n.__k=Array(s);for(i=0;i<s;i++)(a=e[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=v[i]=oe(null,a):qe(a)?a=v[i]=oe(m,{children:a}):a.constructor===G&&a.__b?a=v[i]=oe(a.type,a.props,a.key,a.ref,a.__v):v[i]=a,p=i+g,a.__=n,a.__b=n.__b+1,l=null,~(d=a.__i=jn(a,t,p,w))&&(w--,(l=t[d])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,d==p-1?g--:d==p+1?g++:d!=p&&(d>p?g--:g++,x=1)):(~d||(s>_?g--:s<_&&g++),typeof a.type!="function"&&(a.__u|=4))):v[i]=null;if(x){for(u=[],f=[],i=0;i<s;i++)if((a=v[i])&&16&a.__u){for(g=0,b=u.length;g<b;)u[c=g+b>>1]<a.__i?g=c+1:b=c;u[g]=a.__i,f[i]=g+1}for(g=u.length;i--;)f[i]&&(f[i]==g?g--:v[i].__u|=4)}if(w)for(i=0;i<_;i++)!(l=t[i])||2&l.__u||(l.__e==r&&(r=z(l)),xe(l,l));return r}function Ve(n,e,t,r){var s,i,a,l,p;if(typeof n.type=="function"){if(n.props.__P)return e;if(s=n.__k)for(i=0;i<s.length;i++)(a=s[i])&&(a.__=n,e=Ve(a,e,t,!1));return e}for(e&&!e.parentNode&&(e=z(n))&&!e.parentNode&&(e=null),l=n.__e,p=e;p&&p.nodeType==8;)p=p.nextSibling;for(l!=p&&(!r&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function jn(n,e,t,r){var s,i=n.key,a=n.type,l=e[t],p=l&&!(2&l.__u);if(l===null&&i==null||p&&i==l.key&&a==l.type)return t;if(r>(p?1:0)){for(s=t-1;s>=0;s--)if((l=e[s])&&!(2&l.__u)&&i==l.key&&a==l.type)return s;for(s=t+1;s<e.length;s++)if((l=e[s])&&!(2&l.__u)&&i==l.key&&a==l.type)return s}return-1}function Ue(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function ne(n,e,t,r,s){var i,a;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof r=="string"&&(n.style.cssText=r=""),r)for(e in r)t&&e in t||Ue(n.style,e);if(t)for(e in t)r&&t[e]===r[e]||Ue(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof r=="function"||(a=ge[e]||(ge[e]=qn(e)),(n.__a||(n.__a={}))[e]=ve,i=e!=(e=e.replace(je,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,a,i):n.removeEventListener(e,a,i));else{if(s=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function qn(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[te]==null)e[te]=ve++;else if(e[te]<this.__a[n])return;return t(y.event?y.event(e):e)}}}function ye(n,e,t,r,s,i,a,l,p,d){var u,f,b,c,_,w,g,x,v,T,C,me,Me,He,F,Ne,O,I,M=e.type;if(e.constructor!==G)return null;128&t.__u&&(p=32&t.__u,u=t.__c.__z)&&(e.__u|=p,f=i=[],u.nodeType==8?l=se(u,i):i.push(u),l=i[0]||l),(u=y.__b)&&u(e);e:if(typeof M=="function"){b=a.length;try{if(x=e.props,v=(u=M.prototype)&&u.render,T=(u=M.contextType)&&r[u.__c],C=u?T?T.props.value:u.__:r,(c=t.__c)?(e.__c=c,2&c.__g&&(c.__g|=1)):(v?e.__c=c=new M(x,C):(e.__c=c=new re(x,C),c.constructor=M,c.render=Wn),T&&T.sub(c),c.state||(c.state={}),c.__n=r,c.__g|=8,c.__h=[],c.__k=[]),v&&(c.__s||(c.__s=c.state),M.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=q({},c.__s)),q(c.__s,M.getDerivedStateFromProps(x,c.__s)))),_=c.props,w=c.state,c.__v=e,t.__c){if(x!==_&&v&&!M.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(x,C),e.__v==t.__v&&!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(x,c.__s,C)===!1){e.__v!=t.__v&&(c.props=x,c.state=c.__s,c.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(B){B&&(B.__=e)}),le.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=z(t);break e}c.componentWillUpdate&&c.componentWillUpdate(x,c.__s,C),v&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(_,w,g)})}else v&&!M.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),v&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=C,c.props=x,c.__P=n,c.__g&=-5,me=y.__r,Me=v?1:25;do c.__g&=-9,me&&me(e),u=c.render(c.props,c.state=c.__s,c.context);while(8&c.__g&&--Me);v&&(le.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(r=q({},r,c.getChildContext())),v&&t.__c&&c.getSnapshotBeforeUpdate&&(g=c.getSnapshotBeforeUpdate(_,w)),He=u&&u.type===m&&u.key==null?u.props.children:u,x.__P&&(u=l,s=(n=x.__P).namespaceURI,p=i=null,t.props&&t.props.__P!=n&&(t.__k.some(function(B){B&&xe(B,B)}),t.__k=null),l=t.__k&&z(t,0)),l=Ke(n,He,e,t,r,s,i,a,l,p,d),x.__P&&(e.__e=null,l=u),e.__u&=-161,f&&f.some(j),c.__h.length&&a.push(c),1&c.__g&&(c.__g&=-4)}catch(B){if(a.length=b,e.__v=null,p||i)if(B&&B.then){if(e.__u|=128|p,i){for(~(O=i.indexOf(l||void 0))||(O=i.length);(I=i[O-1])&&I.nodeType==8;)O--;for(;O<i.length;O++)if(I=i[O])if(i[O]=null,F){if(I==Ne)break}else{if(I.nodeType!=8)break;I.data.startsWith("$s")&&(Ne=se(F=I))}}if(!F){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;F=l}(u=se(F=e.__c.__z||(e.__c.__z=F)))?(e.__e=F,l=u):e.__e=l,l=l&&l.nextSibling}else i&&i.some(j);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Oe){Oe&&(Oe.__=e)}),B&&B.then||Je(e),(u=t.__c)&&u.__v!=e&&((e.__c=u).__v=e),y.__e(B,e,t)}}else l=e.__e=zn(t.__e,e,t,r,s,i,a,p,d,n);return(u=y.diffed)&&u(e),l}function se(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function Je(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(Je))}function Ge(n,e,t){for(var r=0;r<t.length;)we(t[r++],t[r++],t[r++]);y.__c&&y.__c(e,n),n.some(function(s){try{n=s.__h,s.__h=[],n.some(function(i){i.call(s)})}catch(i){y.__e(i,s.__v)}})}function zn(n,e,t,r,s,i,a,l,p,d){var u,f,b,c,_,w,g,x,v=t.props||ae,T=e.props,C=e.type;if(C=="svg"?s="http://www.w3.org/2000/svg":C=="math"?s="http://www.w3.org/1998/Math/MathML":s||(s="http://www.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((_=i[u])&&(C?_.localName==C:_.nodeType==3)){n=_,i[u]=null;break}}if(!n){if(x=d.ownerDocument||document,!C)return x.createTextNode(T);n=x.createElementNS(s,C,T.is?T:d),l&&(y.__m&&y.__m(e,i),l=!1),i=null}if(C){if(d=C=="template"&&n.content||n,i=C=="textarea"&&T.defaultValue!=null?null:i&&ze.call(d.childNodes),!l&&i)for(v={},u=0;u<n.attributes.length;u++)v[(_=n.attributes[u]).name]=_.value;for(u in v)_=v[u],u=="dangerouslySetInnerHTML"?b=_:u=="children"||u in T||u=="value"&&"defaultValue"in T||u=="checked"&&"defaultChecked"in T||ne(n,u,null,_,s);for(u in T)_=T[u],u=="children"?c=_:u=="dangerouslySetInnerHTML"?f=_:u=="value"?w=_:u=="checked"?g=_:l&&typeof _!="function"||v[u]===_||ne(n,u,_,v[u],s);f?(l||b&&(f.__html==b.__html||f.__html==n.innerHTML)||(n.innerHTML=f.__html),e.__k=[]):(b&&(n.textContent=""),(C=="foreignObject"||s=="http://www.w3.org/1998/Math/MathML"&&Fn.test(C))&&(s="http://www.w3.org/1999/xhtml"),Ke(d,c,e,t,r,s,i,a,i?i[0]:t.__k&&z(t,0),l,p),i&&i.some(j)),l&&C!="textarea"||(u="value",C=="progress"&&w==null?n.removeAttribute(u):w==null||w===n[u]&&(C!="progress"||w)||ne(n,u,w,v[u],s),u="checked",g!=null&&g!=n[u]&&ne(n,u,g,v[u],s))}else v===T||l&&n.data==T||(n.data=T);return n}function we(n,e,t,r){try{typeof n=="function"?e?e.__x=n(e)||1:r&&(r=r.__c||r.__e)&&(e=r.__x)&&(r.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(s){y.__e(s,t)}}function xe(n,e,t){var r,s,i,a;if(y.unmount&&y.unmount(n),!(r=n.ref)||r.current&&r.current!=n.__e||we(r,null,e,n),r=n.__c){if(r.componentWillUnmount)try{r.componentWillUnmount()}catch(l){y.__e(l,e)}r.__P=r.__n=null}if(r=n.__k)for(a=0;a<r.length;a++)r[a]&&xe(r[a],e,typeof n.type!="function"||t&&!n.props.__P);t||((r=n.__c)&&(r=r.__z)&&(s=se(r,i=[]))&&(r==n.__e&&i.some(j),j(s),j(r)),j(n.__e)),n.__e=n.__c=n.__=null}function Wn(n,e,t){return this.constructor(n,t)}function ke(n,e){var t,r,s,i;y.__&&y.__(n,e),e.nodeType==9&&(e=e.documentElement),r=(t=n&&32&n.__u)?null:e.__k,e.__k=oe(m,{children:[n]}),s=[],i=[],ye(e,e.__k,r||ae,ae,e.namespaceURI,r?null:e.firstChild?ze.call(e.childNodes):null,s,r?r.__e:e.firstChild,t,i),Ge(s,e.__k,i),e.__k.props.children=null}y={__e:function(n,e,t,r){for(var s,i,a;e=e.__;)if((s=e.__c)&&(e=s.__v)&&!(1&s.__g)){s.__g|=4;try{if((a=(i=s.constructor)&&i.getDerivedStateFromError)&&s.setState(i.getDerivedStateFromError(n)),s.componentDidCatch&&(s.componentDidCatch(n,r||{}),a=1),a&&8&s.__g)return void(s.__g|=2)}catch(l){n=l}}throw ie=0,n}},Fe=0,Dn=function(n){return n!=null&&n.constructor===G},re.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),typeof n=="function"&&(n=n(q({},t),this.props)),n&&(q(t,n),this.__v&&(e&&this.__k.push(e),De(this)))},re.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),De(this))},re.prototype.render=m,D=[],ie=0,Ie=function(n,e){return n.__v.__b-e.__v.__b},te=Symbol(),je=/(PointerCapture)$|Capture$/i,ve=0,ge={},Un=0;var Vn=800,W=class extends Error{},H=class extends Error{};function K(n){return n instanceof Error?n.message:String(n)}var ce=class{constructor(e){this.send=e;this.presence="connecting";this.state=null;this.reports=[];this.listeners=new Set;this.pending=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0;this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let t={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(r=>r.isOpen),t],this.notify(),r=>{Object.assign(t,r),this.notify()}}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,t])=>e.includes(t.op)).map(([t])=>t)}watch(e,t=this.watching.sandbox){this.watching={on:e,sandbox:t},this.presence==="connected"&&this.request("watch",this.watching).catch(()=>{})}async request(e,t={},r={}){let s=[];for(;;){let i=await this.exchange(e,t,s,r);if(i.error!==void 0)throw new(i.unfinished?H:Error)(i.error);if(!i.question)return i.value;if(!await r.ask?.(i.question))throw new W;s.push(i.question.text)}}receive(e){if(e.type!=="turn"){if(e.type==="state")this.takeState(e.state);else if(e.type==="accepted"||e.type==="reply"){let t=this.pending.get(e.id);if(!t)return;window.clearTimeout(t.timer),t.isHeldUp=!1,e.type==="reply"&&(this.pending.delete(e.id),t.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if(this.presence==="connected"){if(e.protocol!==3){this.presence="mismatch";return}this.state=e.problem?e:{sandbox:this.state?.sandbox,...e};for(let[t,r]of Object.entries(e.progress))this.pending.get(t)?.onProgress?.(r)}}takePresence(e){this.presence=e==="absent"&&this.presence==="gone"?"gone":e,this.state=null;for(let[t,r]of this.pending)window.clearTimeout(r.timer),r.resolve({type:"reply",id:t,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),e==="connected"&&this.watch(this.watching.on)}exchange(e,t,r,{sandbox:s,onProgress:i}){let a=`${this.prefix}-${++this.count}`;return this.presence!=="connected"?Promise.resolve({type:"reply",id:a,error:"The kernel is not connected.",unfinished:!0}):new Promise(l=>{let p=window.setTimeout(()=>{d.isHeldUp=!0,this.notify()},Vn),d={op:e,resolve:l,onProgress:i,timer:p,isHeldUp:!1};this.pending.set(a,d),this.send({id:a,op:e,args:t,sandbox:s,agreed:r}),this.notify()})}notify(){for(let e of[...this.listeners])e()}};var on,A,Qe,Ce=Object.is,ue=0,rn=[],pe=[],P=y,Ye=P.__r,Xe=P.diffed,Ze=P.__c,en=P.unmount;function de(n){var e=on++;P.__h&&P.__h(A,e,ue||n),ue=0;var t=A.__H||(A.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function k(n){return ue=1,Y(an,n)}function Y(n,e,t){var r,s=de(2);return s.t=n,s.__c||(s.__=[t?t(e):an(void 0,e),function(i){var a=(s.__N||s.__)[0],l=s.t(a,i);Ce(a,l)||(s.__N=[l,s.__[1]],s.__c.setState({}))}],s.__c=A,A.__f||(A.__f=!0,A.shouldComponentUpdate=(r=A.shouldComponentUpdate,function(i,a,l){var p=this.__H;if(!p)return!0;var d=!1,u=this.props!=i;if(p.__.some(function(b){b.__N&&(d=!0,Ce(b.__[0],b.__N[0])||(u=!0))}),r){var f=r.call(this,i,a,l);return d?f||u:f}return!d||u}))),s.__}function U(n,e){var t=de(3);!P.__s&&Pe(t.__H,e)&&(t.__P=!0,t.__=n,t.u=e,A.__H.__h.push(t))}function V(n,e){var t=de(4);!P.__s&&Pe(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,A.__h.push(t))}function R(n){return ue=5,Jn(function(){return{current:n}},[])}function Jn(n,e){var t=de(7);return Pe(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function sn(n){for(var e,t=[],r=function(){try{Q(e)}catch(s){n?P.__e(s,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw s},t.push(e))}};e=pe.shift();)r();pe=t}function Gn(){var n;do for(sn(1);n=rn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(Q),e.__h.some(Te),e.__h=[]}catch(t){e.__h=[],P.__e(t,n.__v)}}while(pe.length)}P.__k=sn,P.__r=function(n){Ye&&Ye(n);var e=n.__c,t=e.__H;t&&(A==e?e.__h=[]:(t.__h.some(Q),t.__h.some(Te)),t.__h=[],t.__.some(function(r){r.__N&&(r.__=r.__N),r.u=r.__N=void 0})),A=e,on=0},P.diffed=function(n){Xe&&Xe(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&tn(rn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),A=null},P.__c=function(n,e){e.some(function(t){try{t.__h.some(Q),t.__h=t.__h.filter(function(r){return!r.__||Te(r)})}catch(r){t.__h=[function(){throw r}]}}),Ze&&Ze(n,e)},P.unmount=function(n){en&&en(n);var e,t,r=n.__c;r&&r.__H&&(r.__H.__.some(function(s){try{if(s.__P&&s.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}s.__P=t,tn(pe.push(s))}else Q(s)}catch(i){e=i}}),r.__H=void 0,e&&P.__e(e,r.__v))};var nn=typeof requestAnimationFrame=="function";function Qn(n){var e=function(){clearTimeout(t),nn&&cancelAnimationFrame(r),setTimeout(n)},t=setTimeout(e,35),r=nn&&requestAnimationFrame(e)}function tn(n){n!=1&&Qe==P.requestAnimationFrame||((Qe=P.requestAnimationFrame)||Qn)(Gn)}function Q(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Te(n){n.__c=n.__()}function Pe(n,e){return!n||n.length!=e.length||e.some(function(t,r){return!Ce(t,n[r])})}function an(n,e){return typeof e=="function"?e(n):e}var Yn=2e3;function ln(n,e){let[t,r]=k(null),s=R(null);U(()=>()=>s.current?.answer(!1),[]);let i=d=>new Promise(u=>{s.current?.answer(!1);let f=b=>{s.current=null,r(null),u(b)};r(s.current={...d,answer:f})}),a=(d,u,f)=>n.request(d,u,{sandbox:e.key,ask:i,onProgress:f}),l=async(d,u)=>{let f=n.report(d&&`${d}\u2026`),b=(c,_)=>f({text:c,tone:_,isOpen:!1,progress:void 0,stop:void 0});try{let c=await u(f);return b(c?.text??"",c?.warning?"warning":"plain"),!0}catch(c){let _=c instanceof H&&d?`${d} did not finish. `:"";return b(c instanceof W?"":_+K(c),"error"),!1}};return{link:n,box:e,asking:t,request:a,attempt:l,act:(d,u,f)=>l(d,b=>a(u,f,c=>b({progress:c})))}}function $({link:n,box:e},t,r={},{followsHost:s,revision:i}={}){let[a,l]=k({for:"",value:null,error:"",took:0}),[p,d]=k(0),u=()=>d(_=>_+1),f=R(!1),b=!e.calls.length,c=JSON.stringify([e.version,b,r,i,p]);return U(()=>{if(f.current||a.for===c)return;f.current=!0;let _=performance.now(),w=(g,x)=>{f.current=!1,l({for:c,value:g,error:x,took:performance.now()-_})};n.request(t,r,{sandbox:e.key}).then(g=>w(g,""),g=>w(null,K(g)))}),U(()=>{if(!s||!b)return;let _=()=>n.isWatched&&!document.hidden&&!f.current&&u(),w=window.setInterval(_,Math.max(Yn,a.took*10));return()=>window.clearInterval(w)},[a,b]),{value:a.value,error:a.error,refresh:u}}function cn(n){return String(n<10?Math.round(n*10)/10:Math.round(n))}function L(n){let[e,t]=[n,"B"];for(let r of["kB","MB","GB","TB"]){if(e<1e3)break;[e,t]=[e/1024,r]}return`${cn(e)} ${t}`}function fe(n){return n>0&&n<.9995?`${Math.round(n*1e3)} ms`:`${cn(n)} s`}function Se(n){return new Date(n*1e3).toLocaleTimeString([],{hourCycle:"h23"})}function un(n){return new Date(n*1e3).toLocaleString([],{dateStyle:"medium",timeStyle:"short"})}function E(n,e,t=`${e}s`){return`${n.toLocaleString("en")} ${n===1?e:t}`}var pn=400,Ee=new Set,dn=-pn,be=!1;function Xn(n){(n instanceof KeyboardEvent?n.repeat:n.detail>1)?be&&(n.preventDefault(),n.stopImmediatePropagation()):be=!1}for(let n of["keydown","mousedown","click","dblclick"])window.addEventListener(n,Xn,{capture:!0});function Zn(){[dn,be]=[performance.now(),!0];for(let n of[...Ee])n()}function fn({onClick:n,means:e="",instant:t=!1}){let[,r]=Y(d=>d+1,0),s=()=>r(void 0),i=R({means:e,since:performance.now(),isBusy:!1}).current;i.means!==e&&([i.means,i.since]=[e,performance.now()]);let a=()=>t?0:Math.max(i.since,dn)+pn-performance.now(),l=a();V(()=>{let d=l>0?window.setTimeout(s,Math.ceil(l)):void 0;return Ee.add(s),()=>{window.clearTimeout(d),Ee.delete(s)}});let p=async d=>{if(t)return be=!0,void n();if(!(d.detail>1||i.isBusy||a()>0)){i.isBusy=!0,Zn();try{await n()}finally{[i.isBusy,i.since]=[!1,performance.now()],s()}}};return{type:"button","aria-disabled":i.isBusy||l>0,onClick:p}}var et=Symbol.for("pv"),nt=0;function o(n,e,t,r,s,i){e||(e={});var a,l,p=e;if("ref"in p&&typeof n!="function")for(l in p={},e)l=="ref"?a=e[l]:p[l]=e[l];var d={type:n,props:p,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:et,__v:--nt,__i:-1,__u:0};return(s||i)&&(d.__source=s,d.__self=i),y.vnode&&y.vnode(d),d}var X="The sandbox is not running. A cell, or Start, starts it.",bn=14;function S({children:n}){return o("div",{class:"nbs-empty",children:n})}function h({kind:n,onClick:e,means:t,instant:r,...s}){let i=fn({onClick:e,means:t,instant:r});return o("button",{class:`nbs-button nbs-${n??"plain"}`,...i,...s})}function J(n){return o("input",{type:"text","aria-label":n.name,placeholder:n.hint??n.name,spellcheck:!1,value:n.value,onInput:e=>n.onInput(e.currentTarget.value),onKeyDown:({key:e,isComposing:t,currentTarget:r})=>{e==="Enter"&&!t&&r.nextElementSibling.click()}})}function N({text:n}){let e=[...n];return o("span",{class:"nbs-name nbs-code",title:n,children:[o("span",{children:e.slice(0,-bn).join("")}),o("span",{children:e.slice(-bn).join("")})]})}function Ae({good:n,children:e}){return o("span",{class:`nbs-badge nbs-${n?"on":"bad"}`,children:e})}function Z(n){if(!n.rows.length)return o(S,{children:n.empty});let e=Object.values(n.columns).map(t=>t.replace(/\w+/g,"nbs-$&"));return o("table",{children:[o("thead",{children:o("tr",{children:Object.keys(n.columns).map((t,r)=>o("th",{class:e[r],children:t}))})}),o("tbody",{children:n.rows.map(t=>o("tr",{children:t.map((r,s)=>o("td",{class:e[s],children:r}))}))})]})}function _n({actions:n,setTab:e}){let{earlier:t,resumable:r}=n.box;if(!t)return null;let s={Files:"files",Changes:t.changes&&E(t.changes,"waiting change"),Checkpoints:t.checkpoints&&E(t.checkpoints,"checkpoint")},i=Object.entries(s).filter(([,a])=>a);return o("div",{class:"nbs-row nbs-earlier",children:[o("span",{children:["Kept from before:",i.map(([a,l],p)=>o(m,{children:[p?", ":" ",o(h,{instant:!0,class:"nbs-link",onClick:()=>e(a),children:l})]}))]}),r&&o(Re,{actions:n})]})}function Re({actions:n}){return o(h,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>n.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function _e({actions:n}){let[e,t]=k(n.box.dormant?"Opening its files\u2026":"");return U(()=>{e&&n.request("start").catch(r=>t(K(r)))},[]),o(S,{children:e||X})}var tt="The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (\u25A0).";function mn({actions:{asking:n,box:e,link:t}}){if(n)return o(ot,{asking:n},n.text);let r=e.live?`${E(e.processes,"process","processes")}, in ${e.cwd}`:"";return o(Le,{link:t,atRest:r||e.reason})}function Le({link:n,atRest:e}){let t=n.reports.filter(s=>s.text),r=n.heldUp.length>0;return o("div",{class:"nbs-footer",role:"status",children:[t.map(({text:s,tone:i,progress:a})=>o(m,{children:[o("div",{class:`nbs-message nbs-${i}`,children:[s,a&&` ${L(a.done)} of ${L(a.total)}`]}),a&&o("progress",{value:a.done,max:a.total||1})]})),r&&o("div",{class:"nbs-message nbs-warning",children:tt}),!r&&!t.length&&o("div",{class:"nbs-message nbs-dim",children:e})]})}function ot({asking:n}){let e=R(null);return V(()=>{let t=document.activeElement;return e.current?.querySelector("button:last-child")?.focus(),()=>t?.focus()},[]),o("div",{class:"nbs-footer",role:"alertdialog","aria-label":n.text,ref:e,onKeyDown:t=>t.key==="Escape"&&n.answer(!1),children:[o("div",{class:"nbs-message nbs-warning",children:n.text}),o("div",{class:"nbs-row",children:[o(h,{kind:"danger",onClick:()=>n.answer(!0),children:["Yes, ",n.verb.toLowerCase()]}),o(h,{instant:!0,onClick:()=>n.answer(!1),children:"Cancel"})]})]})}var rt=["download","end_upload","run","save","load","start","resume","choose","withdraw","take_offer"];function hn({actions:n}){let{box:e,link:t,act:r}=n,[s]=e.calls,i=t.running(rt),a=t.reports.find(d=>d.stop)?.stop,l=!!(s||i.length||a),p=()=>{if(a&&!s&&!i.length)return a();let d=e.calls.map(u=>u.number);return r("","stop",{calls:d,tasks:i})};return o("div",{class:"nbs-header",children:[o("div",{class:"nbs-row",children:[o("select",{class:"nbs-picker","aria-label":"Sandbox",value:e.key,onChange:d=>t.watch(!0,d.currentTarget.value),children:e.choices.map(({key:d,name:u})=>o("option",{value:d,children:u}))}),o("span",{class:`nbs-state nbs-${e.state}`,children:e.state}),o("span",{class:`nbs-line nbs-dim ${s?"nbs-code":""}`,children:[s?s.code:e.live&&`on ${e.engine}`,e.calls.length>1&&` and ${e.calls.length-1} more`]})]}),o("div",{class:"nbs-row nbs-controls",children:[o(h,{instant:!0,kind:l?"danger":void 0,disabled:!l,title:"Stop the running code",onClick:p,children:"Stop"}),o(h,{disabled:!e.undoDepth||!!s,title:`Put variables, env and cwd back to before the last cell (${e.undo||"off"})`,means:e.undoTop,onClick:()=>r("Undoing","undo",{shown:e.undoTop}),children:"Undo"}),e.live?o(h,{title:"End every process",onClick:()=>r("Restarting","restart"),children:"Restart"},"restart"):o(h,{title:"Start the sandbox",onClick:()=>r("Starting","start"),children:"Start"},"start"),o(h,{title:"Start afresh, with no files",onClick:()=>r("Resetting","reset"),children:"Reset"})]}),o(st,{actions:n})]})}function st({actions:{box:n}}){let{limits:e,live:t}=n,[r]=n.calls,s=r?.limit??e.timeout,i=E(e.cpus,"core")+(n.cpusEnforced?"":", not enforced");return o("div",{class:"nbs-meters",children:[o(Be,{name:"Memory",value:t?L(n.memory):"",limit:e.memory?L(e.memory):"",share:e.memory&&n.memory/e.memory}),o(Be,{name:"CPU",value:t?n.cores.toFixed(1):"",limit:e.cpus?i:"",share:e.cpus&&n.cores/e.cpus}),o(Be,{name:"Time",value:r?`${r.elapsed.toFixed(1)} s`:"",limit:s?fe(s):"",share:r&&s?r.elapsed/s:0})]})}function Be(n){let{name:e,value:t,limit:r}=n,s=Math.round(Math.min(n.share,1)*100);return o("div",{class:"nbs-meter",role:"meter","aria-label":e,"aria-valuenow":s,children:[o("div",{children:[o("span",{class:"nbs-dim",children:e}),o("span",{children:[o("b",{children:t})," ",o("span",{class:"nbs-dim",children:r?`${t?"of":"limit"} ${r}`:"no limit"})]})]}),o("div",{class:"nbs-track",children:o("div",{class:s>=85?"nbs-high":"",style:{width:`${s}%`}})})]})}var gn=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
  max-height: 30%;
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
`;function yn({actions:n}){let{box:e}=n;if(e.project)return e.live?o(at,{actions:n}):o(_e,{actions:n});let[t]=e.settings.folders,r={name:"project",value:t?.value};return o(S,{children:[o("p",{children:"The sandbox has no project, so it has no changes to your files."}),t&&!e.settings.locked&&o(h,{title:"Give the sandbox a private copy of the notebook's folder",means:t.value,onClick:()=>n.act("Copying the folder","choose",r),children:"Use this folder"})]})}function at({actions:n}){let{value:e,error:t}=$(n,"changes_mark",{},{followsHost:!0});return e||t?o(lt,{actions:n,mark:e}):null}function lt({actions:n,mark:e}){let[t,r]=k(""),{value:s,error:i,refresh:a}=$(n,"changes",{chosen:t},{revision:e});if(U(()=>{s&&!s.changes.some(({key:f})=>f===t)&&r("")},[s]),!s&&!i)return null;if(!s?.total)return o(m,{children:[o(S,{children:[o("p",{children:i||`The sandbox has no changes for ${s?.folder}`}),o(h,{instant:!0,onClick:a,children:"Refresh"})]}),s&&o(vn,{review:s})]});let{chosen:l,digest:p}=s,d=l?"this file":"all",u={means:`${l} ${p}`,disabled:t!==l};return o(m,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-target",children:[E(s.total,"change")," for ",o("span",{class:"nbs-code",children:s.folder})]}),o(h,{...u,kind:"primary",onClick:()=>n.act("Applying","apply",{chosen:l,digest:p}),children:["Apply ",d]}),o(h,{...u,onClick:()=>n.act("Discarding","discard",{chosen:l,digest:p}),children:["Discard ",d]})]}),o("ul",{class:"nbs-list nbs-short",children:s.changes.map(({key:f,path:b,kind:c,conflict:_,note:w})=>o("li",{children:[o(h,{instant:!0,class:"nbs-entry","aria-pressed":f===l,onClick:()=>r(f===l?"":f),children:[o(N,{text:b}),o("span",{class:_?"nbs-bad":`nbs-kind-${c}`,children:_?"conflict":c})]}),w&&o("div",{class:"nbs-remark nbs-dim",children:w})]},f))}),s.total>s.changes.length&&o("div",{class:"nbs-note-line",children:["The first ",s.changes.length," are listed."]}),o(vn,{review:s}),o("pre",{class:"nbs-diff",children:s.lines.map(([f,b])=>o("div",{class:`nbs-diff-${f}`,children:b}))})]})}function vn({review:{behind:n,totalBehind:e}}){return e?o("details",{class:"nbs-note-line",open:e<=3,children:[o("summary",{children:[E(e,"path stays","paths stay")," in the sandbox"]}),n.map(([t,r])=>o("div",{children:[o("span",{class:"nbs-code",children:t}),": ",r]})),e>n.length&&o("div",{children:["and ",E(e-n.length,"other")]})]}):null}function wn({actions:n}){let[e,t]=k(""),{value:r,error:s}=$(n,"checkpoints");return o(m,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(J,{name:"Label of a new checkpoint",value:e,onInput:t}),o(h,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await n.act("Saving","save",{label:e})&&t("")},children:"Save"})]}),o("ul",{class:"nbs-list",children:r?.map(a=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[o(N,{text:a.label}),o("div",{class:"nbs-dim",children:[un(a.created),", ",L(a.size),", ",E(a.variables,"variable")]})]}),o(h,{onClick:()=>n.act("Loading","load",{label:a.label}),children:"Load"})]},a.label))}),(s||r?.length===0)&&o(S,{children:s||"No checkpoints yet."})]})}var xn=1<<20;function ct(n){return new Promise((e,t)=>{let r=new FileReader;r.onload=()=>e(String(r.result).replace(/^[^,]*,/,"")),r.onerror=()=>t(r.error),r.readAsDataURL(n)})}async function kn(n,e,t,r){let s=[],i=[],a=!1;r({stop:()=>a=!0});for(let[p,d]of t.entries())try{s.push((await ut(n,e,d,r,()=>a)).text)}catch(u){let f=u instanceof W?"You kept the one that is there.":K(u),b=u instanceof H?t.slice(p):[d];if(i.push(`Not uploaded: ${b.map(c=>c.name).join(", ")}. ${f}`),u instanceof H)break}return{text:[...s.length>1?[`Uploaded ${E(s.length,"file")}.`]:s,...i].join(`
`),warning:i.length>0}}async function ut({request:n},e,t,r,s){let i=await n("begin_upload",{folder:e,name:t.name,size:t.size});try{for(let a=0;a<t.size&&!s();a+=xn)r({text:`Uploading ${t.name}:`,progress:{done:a,total:t.size}}),await n("add_to_upload",{key:i,data:await ct(t.slice(a,a+xn))});if(s())throw new H("Stopped.")}catch(a){throw n("end_upload",{key:i,keep:!1}).catch(()=>{}),a}return n("end_upload",{key:i,keep:!0},a=>r({text:`Writing ${t.name}:`,progress:a}))}function Cn({actions:n}){return n.box.live?o(pt,{actions:n}):o(_e,{actions:n})}function pt({actions:n}){let[e,t]=k(""),{value:r,error:s,refresh:i}=$(n,"folder",{path:e},{followsHost:!0}),a=R(null);if(!r)return o(S,{children:s&&o(m,{children:[s," ",o(h,{instant:!0,onClick:()=>t(""),children:"Back"})]})});let{parent:l,entries:p}=r,d=u=>{let f=[...u.files??[]];return u.value="",n.attempt("Uploading",b=>kn(n,r.path,f,b))};return o(m,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-place",children:o(N,{text:r.shown})}),o(h,{instant:!0,onClick:i,children:"Refresh"}),o(h,{instant:!0,onClick:()=>a.current?.click(),children:"Upload"}),o("input",{type:"file",multiple:!0,hidden:!0,ref:a,onChange:u=>d(u.currentTarget)})]}),r.total>p.length&&o("div",{class:"nbs-note-line",children:["The first ",p.length.toLocaleString("en")," of ",r.total.toLocaleString("en"),"."]}),o("ul",{class:"nbs-list",children:[l!==null&&o("li",{children:o(h,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>t(l),children:o(N,{text:"../"})})}),p.map(u=>o("li",{children:[u.folder?o(h,{instant:!0,class:"nbs-entry",onClick:()=>t(u.path),children:o(N,{text:`${u.name}/`})}):o("span",{class:"nbs-entry",children:[o(N,{text:u.name}),o("span",{class:"nbs-dim",children:L(u.size)})]}),o(h,{class:"nbs-icon","aria-label":`Download ${u.name}`,title:"Copy it to the notebook's folder",onClick:()=>n.act(`Downloading ${u.name}`,"download",{path:u.path}),children:o("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},u.path))]}),!r.total&&o(S,{children:"This folder is empty."})]})}function Tn({actions:n}){let[e,t]=k(0),{jobs:r}=n.box,s=r.find(i=>i.number===e)??r[0];return s?o("div",{class:"nbs-run",children:[o("ul",{class:"nbs-list nbs-short",children:r.map(i=>o("li",{children:o(h,{instant:!0,class:"nbs-entry","aria-pressed":i===s,onClick:()=>t(i.number),children:[o("span",{class:"nbs-line nbs-code",children:[i.number,": ",i.command]}),o("span",{class:i.running?"nbs-on":"nbs-dim",children:i.state})]})},i.number))}),o(dt,{actions:n,job:s},s.number)]}):o(S,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})}function dt({actions:n,job:e}){let{number:t}=e,[r,s]=k(""),{value:i,error:a}=$(n,"job_output",{number:t},{revision:e.size}),l=async()=>{s(""),await n.act("","send_to_job",{number:t,text:r})||s(r)};return o(m,{children:[o("div",{class:"nbs-screen",children:o("div",{children:o("pre",{children:a||i})})}),e.running&&o("div",{class:"nbs-row",children:[o(J,{name:"A line for its input",value:r,onInput:s}),o(h,{instant:!0,onClick:l,children:"Send"}),o(h,{kind:"danger",onClick:()=>n.act("Killing","kill_job",{number:t}),children:"Kill"})]})]})}function Pn({actions:n,hidden:e}){let[t,r]=k(""),[s,i]=k("python"),[a,l]=k(null),p=R(null);return o("div",{class:"nbs-run",hidden:e,ref:p,children:[o("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:f=>r(f.currentTarget.value),onKeyDown:f=>{f.key!=="Enter"||!(f.shiftKey||f.ctrlKey||f.metaKey)||(f.preventDefault(),p.current?.querySelector("button")?.click())}}),o("div",{class:"nbs-row",children:[o("select",{"aria-label":"Language",onChange:f=>i(f.currentTarget.value),children:[o("option",{value:"python",children:"Python"}),o("option",{value:"bash",children:"bash"})]}),o(h,{kind:"primary",onClick:async()=>{t.trim()&&(l(null),await n.attempt("",async()=>(l(await n.request("run",{code:t,language:s},l)),null)))},children:"Run"})]}),o("div",{class:"nbs-screen",children:o("div",{children:[o("pre",{children:a?.pieces.map(([f,b])=>o("span",{class:`nbs-${f}`,children:b}))}),a?.image&&o("img",{alt:"Output",src:`data:image/png;base64,${a.image}`})]})})]})}var Sn={on:["\u2713","in force"],off:["!","not in force"],note:["i","note"]};function En({actions:n}){let{locked:e,problem:t,limits:r}=n.box.settings;return o(m,{children:[(e||t)&&o("div",{class:"nbs-note-line",children:e||t}),o("div",{class:"nbs-settings",children:[r.map(({name:s,title:i,value:a})=>e?o(m,{children:[o("span",{children:i}),o("span",{class:"nbs-aside",children:a})]}):o($e,{actions:n,name:s,title:i,value:a,verb:"Set"},s)),!e&&o(ft,{actions:n})]}),o(_t,{actions:n}),o(mt,{actions:n})]})}function ft({actions:n}){return o(m,{children:[o($e,{actions:n,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),o(bt,{actions:n}),o($e,{actions:n,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function $e(n){let{actions:e,name:t,title:r,verb:s}=n,[i,a]=k(null),l=i??n.value??"",p=async()=>{await e.act("Changing the setting","choose",{name:t,value:l})&&a(null)};return o(m,{children:[o("span",{children:r}),o(J,{name:r,hint:n.hint??n.value,value:l,onInput:a}),o(h,{"aria-label":`${s}: ${r}`,disabled:!l.trim(),onClick:p,children:s})]})}function bt({actions:n}){let{settings:e,project:t,hasProject:r}=n.box,[s,i]=k(""),a=p=>e.folders.find(d=>d.value===p),l=(a(s)??a(e.project)??e.folders[0])?.value;return o(m,{children:[o("span",{children:"Folder"}),l&&o(m,{children:[o("select",{"aria-label":"Folder",value:l,onChange:p=>i(p.currentTarget.value),children:e.folders.map(p=>o("option",{value:p.value,children:p.label}))}),o(h,{"aria-label":"Use: Folder",title:"Give the sandbox a private copy of this folder",onClick:()=>n.act("Copying the folder","choose",{name:"project",value:l}),children:"Use"})]}),o("span",{class:"nbs-aside nbs-dim",children:r?`It has a copy of ${t}`:"It has none of your folders now."})]})}function _t({actions:n}){let{chosen:e}=n.box.settings;return e.length?o(m,{children:[o("h3",{children:"Remembered for this notebook"}),o("ul",{class:"nbs-list",children:e.map(({name:t,value:r,label:s,note:i})=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[s,o("div",{class:"nbs-warning",children:i})]}),o(h,{"aria-label":`Withdraw ${s}`,means:JSON.stringify(e),onClick:()=>n.act("Withdrawing","withdraw",{name:t,value:r}),children:"Withdraw"})]},`${t} ${r}`))})]}):null}function mt({actions:{box:n}}){return o(m,{children:[o("h3",{children:"Protections"}),n.live?o("div",{class:"nbs-grid",children:n.protections.map(({kind:e,title:t,detail:r})=>o("div",{class:"nbs-item",children:[o("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":Sn[e][1],children:Sn[e][0]}),o("span",{children:t}),o("span",{class:"nbs-dim",children:r})]}))}):o("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function An({actions:n}){let{value:e,error:t}=$(n,"variables"),r=R(null);e&&"rows"in e&&(r.current=e),n.box.live||(r.current=null);let s=r.current;return n.box.live?t||!s?o(S,{children:t||"They are listed when Python is idle."}):o(m,{children:[e!==s&&o("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),s.total>s.rows.length&&o("div",{class:"nbs-note-line",children:["The first ",s.rows.length," of ",E(s.total,"variable"),"."]}),o(Z,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:s.rows,empty:"No variables yet."})]}):o(S,{children:X})}function Rn({actions:n}){let{box:e}=n,t=e.live?[[o("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return o(m,{children:[e.resumable&&!e.earlier&&o("div",{class:"nbs-row nbs-bar",children:o(Re,{actions:n})}),o(Z,{columns:{Name:"code",Value:"code wide"},rows:t,empty:X})]})}function Ln({actions:{box:n}}){return o(Z,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:n.history.map(e=>[Se(e.ended),e.kind,o("span",{title:e.lines.join(`
`),children:e.lines.join(" \u21B5 ")}),o(Ae,{good:e.result==="ok",children:e.result}),fe(e.elapsed)]),empty:"Nothing has run yet."})}function Bn({actions:{box:n}}){return o(Z,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:n.traffic.map(e=>[Se(e.time),o(m,{children:[o("div",{class:"nbs-code",children:e.host}),o("div",{class:"nbs-dim",children:e.reason})]}),o(Ae,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${L(e.sent)} / ${L(e.received)}`]),empty:n.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})}var $n={Settings:En,Variables:An,Files:Cn,Changes:yn,Jobs:Tn,Environment:Rn,History:Ln,Network:Bn,Checkpoints:wn},ee=[...Object.keys($n),"Run"];function Mn(n){let{actions:e,tab:t,setTab:r}=n,s=$n[t];return o(m,{children:[o("div",{class:"nbs-tabs",role:"tablist",onKeyDown:a=>{let l=ee.indexOf(t),p={ArrowRight:l+1,ArrowLeft:l-1,Home:0,End:-1}[a.key];if(p===void 0)return;a.preventDefault();let d=(p+ee.length)%ee.length;a.currentTarget.children[d].focus(),r(ee[d]??t)},children:ee.map(a=>o("button",{type:"button",role:"tab","aria-selected":a===t,tabIndex:a===t?0:-1,onClick:()=>r(a),children:a}))}),o("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,children:[s&&o(s,{actions:e}),o(Pn,{actions:e,hidden:t!=="Run"})]})]})}var ht={connecting:"Connecting to the kernel\u2026",connected:"Waiting for the kernel\u2026",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function gt({place:n,children:e}){return o("div",{class:`nbs-panel nbs-in-${n} tex2jax_ignore mathjax_ignore`,children:[o("style",{children:gn}),e]})}function Hn({link:n,place:e,kernel:t}){let[,r]=Y(f=>f+1,0),[s,i]=k("Settings");V(()=>n.subscribe(()=>r(void 0)),[n]);let{state:a,presence:l}=n,p=t!==void 0&&(a?a.kernel!==t:l==="absent"),d=p?void 0:a?.sandbox,u=p?"gone":l;return o(gt,{place:e,children:d?o(vt,{link:n,box:d,tab:s,setTab:i},`${a?.kernel} ${d.key}`):o(m,{children:[o(S,{children:[!p&&a?.problem||ht[u],u==="gone"&&e==="output"&&" Run this cell again."]}),n.reports.some(f=>f.text)&&o(Le,{link:n,atRest:""})]})})}function vt(n){let e=ln(n.link,n.box);return o(m,{children:[o(hn,{actions:e}),o(_n,{actions:e,setTab:n.setTab}),o(Mn,{actions:e,tab:n.tab,setTab:n.setTab}),o(mn,{actions:e})]})}function Nn(n,e){let t=Math.random().toString(36).slice(2),r=0,s=new ce(i=>n({...i,turn:r}));return n({opened:t}),s.receive({type:"connected"}),s.watch(!0),ke(o(Hn,{link:s,place:"output"}),e),{receive(i){r=i.turn??r,s.receive(i)},close(){s.presence==="connected"&&n({closed:t}),ke(null,e)}}}var On=["comm:close","comm_live_update","destroy"];function yt({model:n,el:e}){let t=Nn(s=>n.send(s),e),r=()=>t.receive({type:"gone"});n.on("msg:custom",t.receive);for(let s of On)n.on(s,r);return()=>{n.off("msg:custom",t.receive);for(let s of On)n.off(s,r);t.close()}}var hr={render:yt};export{hr as default};
