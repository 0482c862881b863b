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
var x,Ge,Wn,D,we,re,Qe,ne,Xe,ke,xe,Kn,G=Symbol.for("pv"),ie={},ae=[],Vn=/^m(i|n|o|s|text|space)$/,Ye=Array.isArray,Ze=ae.slice,q=Object.assign;function z(n){n&&n.parentNode&&n.remove()}function te(n,e,t,s,r){var i={type:n,props:e,key:t,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:G,__v:r||++Ge,__i:-1,__u:0};return!r&&x.vnode&&x.vnode(i),i}function g(n){return n.children}function oe(n,e){this.props=n,this.context=e,this.__g=0}function W(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&W(n.__,n.__i+1)}function Ve(n){(8&n.__g||(n.__g|=8,D.push(n),re++))&&we==x.debounceRendering||((we=x.debounceRendering)||queueMicrotask)(en)}function en(){try{for(var n,e,t,s,r,i,a,l=1;D.length;)if(x.__k&&x.__k(),D.length>l&&D.sort(Qe),n=D.shift(),l=D.length,n&&8&n.__g&&(r=n.__P)&&(s=(e=n.__v).__e,i=[],a=[],(t=q({constructor:G},e)).__v=e.__v+1,x.vnode&&x.vnode(t),Te(r,t,e,n.__n,r.namespaceURI,32&e.__u?[s]:null,i,s||W(e),32&e.__u,a),t.__v=e.__v,t.__.__k[t.__i]=t,sn(i,t,a),e.__=e.__e=null,t.__e!=s))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(re=D.length)&&(we||queueMicrotask)(en)}}function nn(n,e,t,s,r,i,a,l,u,f,p){var d,m,c,b,w,y,v,h=s.__k||ae;for(Ye(e)||(e=[e]),u=Jn(t,e,h,u,y=e.length),d=0;d<y;d++)(c=t.__k[d])!=null&&(m=~c.__i&&h[c.__i]||ie,c.__i=d,v=Te(n,c,m,r,i,a,l,u,f,p),b=c.__e,(m.ref!=c.ref||8&m.__u)&&(m.ref&&Ce(m.ref,null,c,m),c.ref&&p.push(c.ref,c.__c||b,c)),w=w||b,!(4&c.__u)||c.__v&&u&&u==m.__e&&typeof c.type=="function"?typeof c.type=="function"&&v!==void 0?u=v:b&&(u=b.nextSibling):u=tn(c,u,n,!m.__v),m.__&&(m.__=m.__e=null),c.__u&=-21);return t.__e=w,u}function Jn(n,e,t,s,r){var i,a,l,u,f,p,d,m,c,b=t.length,w=b,y=0,v=0,h=n.__k=Array(r);for(i=0;i<r;i++)(a=e[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=h[i]=te(null,a):Ye(a)?a=h[i]=te(g,{children:a}):a.constructor===G&&a.__b?a=h[i]=te(a.type,a.props,a.key,a.ref,a.__v):h[i]=a,u=i+y,a.__=n,a.__b=n.__b+1,l=null,~(f=a.__i=Gn(a,t,u,w))&&(w--,(l=t[f])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,f==u-1?y--:f==u+1?y++:f!=u&&(f>u?y--:y++,v=1)):(~f||(r>b?y--:r<b&&y++),typeof a.type!="function"&&(a.__u|=4))):h[i]=null;if(v){for(p=[],d=[],i=0;i<r;i++)if((a=h[i])&&16&a.__u){for(y=0,m=p.length;y<m;)p[c=y+m>>1]<a.__i?y=c+1:m=c;p[y]=a.__i,d[i]=y+1}for(y=p.length;i--;)d[i]&&(d[i]==y?y--:h[i].__u|=4)}if(w)for(i=0;i<b;i++)!(l=t[i])||2&l.__u||(l.__e==s&&(s=W(l)),Pe(l,l));return s}function tn(n,e,t,s){var r,i,a,l,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=n,e=tn(a,e,t,!1));return e}for(e&&!e.parentNode&&(e=W(n))&&!e.parentNode&&(e=null),l=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(l!=u&&(!s&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Gn(n,e,t,s){var r,i=n.key,a=n.type,l=e[t],u=l&&!(2&l.__u);if(l===null&&i==null||u&&i==l.key&&a==l.type)return t;if(s>(u?1:0)){for(r=t-1;r>=0;r--)if((l=e[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=t+1;r<e.length;r++)if((l=e[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function Je(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function ee(n,e,t,s,r){var i,a;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof s=="string"&&(n.style.cssText=s=""),s)for(e in s)t&&e in t||Je(n.style,e);if(t)for(e in t)s&&t[e]===s[e]||Je(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof s=="function"||(a=xe[e]||(xe[e]=Qn(e)),(n.__a||(n.__a={}))[e]=ke,i=e!=(e=e.replace(Xe,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,a,i):n.removeEventListener(e,a,i));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function Qn(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[ne]==null)e[ne]=ke++;else if(e[ne]<this.__a[n])return;return t(x.event?x.event(e):e)}}}function Te(n,e,t,s,r,i,a,l,u,f){var p,d,m,c,b,w,y,v,h,T,C,ye,ze,qe,U,We,I,j,M=e.type;if(e.constructor!==G)return null;128&t.__u&&(u=32&t.__u,p=t.__c.__z)&&(e.__u|=u,d=i=[],p.nodeType==8?l=se(p,i):i.push(p),l=i[0]||l),(p=x.__b)&&p(e);e:if(typeof M=="function"){m=a.length;try{if(v=e.props,h=(p=M.prototype)&&p.render,T=(p=M.contextType)&&s[p.__c],C=p?T?T.props.value:p.__:s,(c=t.__c)?(e.__c=c,2&c.__g&&(c.__g|=1)):(h?e.__c=c=new M(v,C):(e.__c=c=new oe(v,C),c.constructor=M,c.render=Yn),T&&T.sub(c),c.state||(c.state={}),c.__n=s,c.__g|=8,c.__h=[],c.__k=[]),h&&(c.__s||(c.__s=c.state),M.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=q({},c.__s)),q(c.__s,M.getDerivedStateFromProps(v,c.__s)))),b=c.props,w=c.state,c.__v=e,t.__c){if(v!==b&&h&&!M.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(v,C),e.__v==t.__v&&!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(v,c.__s,C)===!1){e.__v!=t.__v&&(c.props=v,c.state=c.__s,c.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function($){$&&($.__=e)}),ae.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=W(t);break e}c.componentWillUpdate&&c.componentWillUpdate(v,c.__s,C),h&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(b,w,y)})}else h&&!M.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),h&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=C,c.props=v,c.__P=n,c.__g&=-5,ye=x.__r,ze=h?1:25;do c.__g&=-9,ye&&ye(e),p=c.render(c.props,c.state=c.__s,c.context);while(8&c.__g&&--ze);h&&(ae.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=q({},s,c.getChildContext())),h&&t.__c&&c.getSnapshotBeforeUpdate&&(y=c.getSnapshotBeforeUpdate(b,w)),qe=p&&p.type===g&&p.key==null?p.props.children:p,v.__P&&(p=l,r=(n=v.__P).namespaceURI,u=i=null,t.props&&t.props.__P!=n&&(t.__k.some(function($){$&&Pe($,$)}),t.__k=null),l=t.__k&&W(t,0)),l=nn(n,qe,e,t,s,r,i,a,l,u,f),v.__P&&(e.__e=null,l=p),e.__u&=-161,d&&d.some(z),c.__h.length&&a.push(c),1&c.__g&&(c.__g&=-4)}catch($){if(a.length=m,e.__v=null,u||i)if($&&$.then){if(e.__u|=128|u,i){for(~(I=i.indexOf(l||void 0))||(I=i.length);(j=i[I-1])&&j.nodeType==8;)I--;for(;I<i.length;I++)if(j=i[I])if(i[I]=null,U){if(j==We)break}else{if(j.nodeType!=8)break;j.data.startsWith("$s")&&(We=se(U=j))}}if(!U){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;U=l}(p=se(U=e.__c.__z||(e.__c.__z=U)))?(e.__e=U,l=p):e.__e=l,l=l&&l.nextSibling}else i&&i.some(z);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Ke){Ke&&(Ke.__=e)}),$&&$.then||on(e),(p=t.__c)&&p.__v!=e&&((e.__c=p).__v=e),x.__e($,e,t)}}else l=e.__e=Xn(t.__e,e,t,s,r,i,a,u,f,n);return(p=x.diffed)&&p(e),l}function se(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function on(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(on))}function sn(n,e,t){for(var s=0;s<t.length;)Ce(t[s++],t[s++],t[s++]);x.__c&&x.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(i){i.call(r)})}catch(i){x.__e(i,r.__v)}})}function Xn(n,e,t,s,r,i,a,l,u,f){var p,d,m,c,b,w,y,v,h=t.props||ie,T=e.props,C=e.type;if(C=="svg"?r="http://www.w3.org/2000/svg":C=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(p=0;p<i.length;p++)if((b=i[p])&&(C?b.localName==C:b.nodeType==3)){n=b,i[p]=null;break}}if(!n){if(v=f.ownerDocument||document,!C)return v.createTextNode(T);n=v.createElementNS(r,C,T.is?T:f),l&&(x.__m&&x.__m(e,i),l=!1),i=null}if(C){if(f=C=="template"&&n.content||n,i=C=="textarea"&&T.defaultValue!=null?null:i&&Ze.call(f.childNodes),!l&&i)for(h={},p=0;p<n.attributes.length;p++)h[(b=n.attributes[p]).name]=b.value;for(p in h)b=h[p],p=="dangerouslySetInnerHTML"?m=b:p=="children"||p in T||p=="value"&&"defaultValue"in T||p=="checked"&&"defaultChecked"in T||ee(n,p,null,b,r);for(p in T)b=T[p],p=="children"?c=b:p=="dangerouslySetInnerHTML"?d=b:p=="value"?w=b:p=="checked"?y=b:l&&typeof b!="function"||h[p]===b||ee(n,p,b,h[p],r);d?(l||m&&(d.__html==m.__html||d.__html==n.innerHTML)||(n.innerHTML=d.__html),e.__k=[]):(m&&(n.textContent=""),(C=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Vn.test(C))&&(r="http://www.w3.org/1999/xhtml"),nn(f,c,e,t,s,r,i,a,i?i[0]:t.__k&&W(t,0),l,u),i&&i.some(z)),l&&C!="textarea"||(p="value",C=="progress"&&w==null?n.removeAttribute(p):w==null||w===n[p]&&(C!="progress"||w)||ee(n,p,w,h[p],r),p="checked",y!=null&&y!=n[p]&&ee(n,p,y,h[p],r))}else h===T||l&&n.data==T||(n.data=T);return n}function Ce(n,e,t,s){try{typeof n=="function"?e?e.__x=n(e)||1:s&&(s=s.__c||s.__e)&&(e=s.__x)&&(s.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){x.__e(r,t)}}function Pe(n,e,t){var s,r,i,a;if(x.unmount&&x.unmount(n),!(s=n.ref)||s.current&&s.current!=n.__e||Ce(s,null,e,n),s=n.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){x.__e(l,e)}s.__P=s.__n=null}if(s=n.__k)for(a=0;a<s.length;a++)s[a]&&Pe(s[a],e,typeof n.type!="function"||t&&!n.props.__P);t||((s=n.__c)&&(s=s.__z)&&(r=se(s,i=[]))&&(s==n.__e&&i.some(z),z(r),z(s)),z(n.__e)),n.__e=n.__c=n.__=null}function Yn(n,e,t){return this.constructor(n,t)}function Se(n,e){var t,s,r,i;x.__&&x.__(n,e),e.nodeType==9&&(e=e.documentElement),s=(t=n&&32&n.__u)?null:e.__k,e.__k=te(g,{children:[n]}),r=[],i=[],Te(e,e.__k,s||ie,ie,e.namespaceURI,s?null:e.firstChild?Ze.call(e.childNodes):null,r,s?s.__e:e.firstChild,t,i),sn(r,e.__k,i),e.__k.props.children=null}x={__e:function(n,e,t,s){for(var r,i,a;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){n=l}}throw re=0,n}},Ge=0,Wn=function(n){return n!=null&&n.constructor===G},oe.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),typeof n=="function"&&(n=n(q({},t),this.props)),n&&(q(t,n),this.__v&&(e&&this.__k.push(e),Ve(this)))},oe.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),Ve(this))},oe.prototype.render=g,D=[],re=0,Qe=function(n,e){return n.__v.__b-e.__v.__b},ne=Symbol(),Xe=/(PointerCapture)$|Capture$/i,ke=0,xe={},Kn=0;var et=800,K=class extends Error{},H=class extends Error{};function Q(n){return n instanceof Error?n.message:String(n)}var le=class{constructor(e){this.send=e;this.presence="connecting";this.state=null;this.reports=[];this.ignored=new Set;this.listeners=new Set;this.pending=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0;this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let t={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(s=>s.isOpen),t],this.notify(),s=>{Object.assign(t,s),this.notify()}}ignore(e){this.ignored.add(e),this.notify()}dropPlainReports(){this.reports=this.reports.filter(e=>e.isOpen||e.tone!=="plain")}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,t])=>e.includes(t.op)).map(([t])=>t)}watch(e,t=this.watching.sandbox){this.watching={on:e,sandbox:t},this.presence==="connected"&&this.request("watch",this.watching).catch(()=>{})}async request(e,t={},s={}){let r=[];for(;;){let i=await this.exchange(e,t,r,s);if(i.error!==void 0)throw new(i.unfinished?H:Error)(i.error);if(!i.question)return i.value;if(!await s.ask?.(i.question))throw new K;r.push(i.question.text)}}receive(e){if(e.type!=="turn"){if(e.type==="state")this.takeState(e.state);else if(e.type==="accepted"||e.type==="reply"){let t=this.pending.get(e.id);if(!t)return;window.clearTimeout(t.timer),t.isHeldUp=!1,e.type==="reply"&&(this.pending.delete(e.id),t.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if(this.presence==="connected"){if(e.protocol!==6){this.presence="mismatch";return}this.state=e.problem?e:{sandbox:this.state?.sandbox,...e};for(let[t,s]of Object.entries(e.progress))this.pending.get(t)?.onProgress?.(s)}}takePresence(e){this.presence=e==="absent"&&this.presence==="gone"?"gone":e,this.state=null;for(let[t,s]of this.pending)window.clearTimeout(s.timer),s.resolve({type:"reply",id:t,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),e==="connected"&&this.watch(this.watching.on)}exchange(e,t,s,{sandbox:r,onProgress:i}){let a=`${this.prefix}-${++this.count}`;return this.presence!=="connected"?Promise.resolve({type:"reply",id:a,error:"The kernel is not connected.",unfinished:!0}):new Promise(l=>{let u=window.setTimeout(()=>{f.isHeldUp=!0,this.notify()},et),f={op:e,resolve:l,onProgress:i,timer:u,isHeldUp:!1};this.pending.set(a,f),this.send({id:a,op:e,args:t,sandbox:r,agreed:s}),this.notify()})}notify(){for(let e of[...this.listeners])e()}};var fn,B,rn,Ae=Object.is,ce=0,bn=[],pe=[],A=x,an=A.__r,ln=A.diffed,cn=A.__c,pn=A.unmount;function ue(n){var e=fn++;A.__h&&A.__h(B,e,ce||n),ce=0;var t=B.__H||(B.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function k(n){return ce=1,Y(_n,n)}function Y(n,e,t){var s,r=ue(2);return r.t=n,r.__c||(r.__=[t?t(e):_n(void 0,e),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);Ae(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=B,B.__f||(B.__f=!0,B.shouldComponentUpdate=(s=B.shouldComponentUpdate,function(i,a,l){var u=this.__H;if(!u)return!0;var f=!1,p=this.props!=i;if(u.__.some(function(m){m.__N&&(f=!0,Ae(m.__[0],m.__N[0])||(p=!0))}),s){var d=s.call(this,i,a,l);return f?d||p:d}return!f||p}))),r.__}function O(n,e){var t=ue(3);!A.__s&&Ee(t.__H,e)&&(t.__P=!0,t.__=n,t.u=e,B.__H.__h.push(t))}function F(n,e){var t=ue(4);!A.__s&&Ee(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,B.__h.push(t))}function R(n){return ce=5,nt(function(){return{current:n}},[])}function nt(n,e){var t=ue(7);return Ee(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function mn(n){for(var e,t=[],s=function(){try{X(e)}catch(r){n?A.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=pe.shift();)s();pe=t}function tt(){var n;do for(mn(1);n=bn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(X),e.__h.some(Re),e.__h=[]}catch(t){e.__h=[],A.__e(t,n.__v)}}while(pe.length)}A.__k=mn,A.__r=function(n){an&&an(n);var e=n.__c,t=e.__H;t&&(B==e?e.__h=[]:(t.__h.some(X),t.__h.some(Re)),t.__h=[],t.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),B=e,fn=0},A.diffed=function(n){ln&&ln(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&dn(bn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),B=null},A.__c=function(n,e){e.some(function(t){try{t.__h.some(X),t.__h=t.__h.filter(function(s){return!s.__||Re(s)})}catch(s){t.__h=[function(){throw s}]}}),cn&&cn(n,e)},A.unmount=function(n){pn&&pn(n);var e,t,s=n.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,dn(pe.push(r))}else X(r)}catch(i){e=i}}),s.__H=void 0,e&&A.__e(e,s.__v))};var un=typeof requestAnimationFrame=="function";function ot(n){var e=function(){clearTimeout(t),un&&cancelAnimationFrame(s),setTimeout(n)},t=setTimeout(e,35),s=un&&requestAnimationFrame(e)}function dn(n){n!=1&&rn==A.requestAnimationFrame||((rn=A.requestAnimationFrame)||ot)(tt)}function X(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Re(n){n.__c=n.__()}function Ee(n,e){return!n||n.length!=e.length||e.some(function(t,s){return!Ae(t,n[s])})}function _n(n,e){return typeof e=="function"?e(n):e}var st=2e3,rt=1e3,it=30,at=1e4;function gn(n,e,t){let[s,r]=k(null),i=R(null);O(()=>()=>i.current?.answer(!1),[]);let a=p=>new Promise(d=>{i.current?.answer(!1);let m=c=>{i.current=null,r(null),d(c)};r(i.current={...p,answer:m})}),l=(p,d,m)=>n.request(p,d,{sandbox:e.key,ask:a,onProgress:m}),u=async(p,d)=>{let m=n.report(p&&`${p}\u2026`),c=(b,w)=>m({text:b,tone:w,isOpen:!1,progress:void 0,stop:void 0});try{let b=await d(m);return c(b?.text??"",b?.warning?"warning":"plain"),!0}catch(b){let w=b instanceof H&&p?`${p} did not finish. `:"";return c(b instanceof K?"":w+Q(b),"error"),!1}};return{link:n,box:e,asking:s,openTable:t,request:l,attempt:u,act:(p,d,m)=>u(p,c=>l(d,m,b=>c({progress:b})))}}function E({link:n,box:e},t,s={},{followsHost:r,revision:i}={}){let[a,l]=k({for:"",asked:"",value:null,error:"",took:0}),[u,f]=k(!1),[p,d]=k(0),m=()=>d(v=>v+1),c=R(!1),b=!e.calls.length,w=JSON.stringify([s,i,p]),y=JSON.stringify([e.version,b,w]);return O(()=>{if(c.current||a.for===y||u&&a.asked===w)return;c.current=!0;let v=performance.now(),h=(T,C)=>{c.current=!1,l({for:y,asked:w,value:T,error:C,took:performance.now()-v}),f(e.attached&&e.live)};n.request(t,s,{sandbox:e.key}).then(T=>h(T,""),T=>h(null,Q(T)))}),O(()=>{if(!u)return;let v=window.setTimeout(()=>f(!1),Math.min(a.took*it,at));return()=>window.clearTimeout(v)},[a]),O(()=>{if(!r||!b)return;let v=()=>n.isWatched&&!document.hidden&&!c.current&&m(),h=window.setInterval(v,Math.max(st,a.took*10));return()=>window.clearInterval(h)},[a,b]),O(()=>{if(!b||!a.value?.busy)return;let v=window.setTimeout(m,rt);return()=>window.clearTimeout(v)},[a,b]),{value:a.value,error:a.error,refresh:m}}function hn(n){return String(n<10?Math.round(n*10)/10:Math.round(n))}function L(n){let[e,t]=[n,"B"];for(let s of["kB","MB","GB","TB"]){if(e<1e3)break;[e,t]=[e/1024,s]}return`${hn(e)} ${t}`}function de(n){return n>0&&n<.9995?`${Math.round(n*1e3)} ms`:`${hn(n)} s`}function fe(n){return new Date(n*1e3).toLocaleTimeString([],{hourCycle:"h23"})}function vn(n){return new Date(n*1e3).toLocaleString([],{dateStyle:"medium",timeStyle:"short"})}function P(n,e,t=`${e}s`){return`${n.toLocaleString("en")} ${n===1?e:t}`}function Be(n,e){return`${P(n,"row")} \xD7 ${P(e,"column")}`}var yn=400,Le=new Set,wn=-yn,be=!1;function lt(n){(n instanceof KeyboardEvent?n.repeat:n.detail>1)?be&&(n.preventDefault(),n.stopImmediatePropagation()):be=!1}for(let n of["keydown","mousedown","click","dblclick"])window.addEventListener(n,lt,{capture:!0});function ct(){[wn,be]=[performance.now(),!0];for(let n of[...Le])n()}function xn({onClick:n,means:e="",instant:t=!1}){let[,s]=Y(f=>f+1,0),r=()=>s(void 0),i=R({means:e,since:performance.now(),isBusy:!1}).current;i.means!==e&&([i.means,i.since]=[e,performance.now()]);let a=()=>t?0:Math.max(i.since,wn)+yn-performance.now(),l=a();F(()=>{let f=l>0?window.setTimeout(r,Math.ceil(l)):void 0;return Le.add(r),()=>{window.clearTimeout(f),Le.delete(r)}});let u=async f=>{if(t)return be=!0,void n();if(!(f.detail>1||i.isBusy||a()>0)){i.isBusy=!0,ct();try{await n()}finally{[i.isBusy,i.since]=[!1,performance.now()],r()}}};return{type:"button","aria-disabled":i.isBusy||l>0,onClick:u}}var pt=Symbol.for("pv"),ut=0;function o(n,e,t,s,r,i){e||(e={});var a,l,u=e;if("ref"in u&&typeof n!="function")for(l in u={},e)l=="ref"?a=e[l]:u[l]=e[l];var f={type:n,props:u,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:pt,__v:--ut,__i:-1,__u:0};return(r||i)&&(f.__source=r,f.__self=i),x.vnode&&x.vnode(f),f}var me="The sandbox is not running. A cell, or Start, starts it.",kn=14;function S({children:n}){return o("div",{class:"nbs-empty",children:n})}function $e(n){return o("details",{class:"nbs-section","aria-label":n.title,hidden:n.hidden,open:!0,children:[o("summary",{children:n.title}),o("div",{children:n.children})]})}function _({kind:n,onClick:e,means:t,instant:s,...r}){let i=xn({onClick:e,means:t,instant:s});return o("button",{class:`nbs-button nbs-${n??"plain"}`,...i,...r})}function J(n){return o("input",{type:"text","aria-label":n.name,placeholder:n.hint??n.name,spellcheck:!1,value:n.value,onInput:e=>n.onInput(e.currentTarget.value),onKeyDown:({key:e,isComposing:t,currentTarget:s})=>{e==="Enter"&&!t&&s.nextElementSibling.click()}})}function N({text:n}){let e=[...n];return o("span",{class:"nbs-name nbs-code",title:n,children:[o("span",{children:e.slice(0,-kn).join("")}),o("span",{children:e.slice(-kn).join("")})]})}function _e({tone:n,children:e}){return o("span",{class:`nbs-badge nbs-${n}`,children:e})}function V(n){if(!n.rows.length)return o(S,{children:n.empty});let e=Array.isArray(n.columns)?n.columns:Object.entries(n.columns),t=e.map(([,s])=>s.replace(/\w+/g,"nbs-$&"));return o("table",{children:[o("thead",{children:o("tr",{children:e.map(([s],r)=>o("th",{class:t[r],children:s}))})}),o("tbody",{children:n.rows.map((s,r)=>o(g,{children:[o("tr",{children:s.map((i,a)=>o("td",{class:t[a],children:i}))}),n.below?.[0]===r&&o("tr",{children:o("td",{class:"nbs-below",colSpan:s.length,children:n.below[1]})})]},r))})]})}var Oe=2;function Tn(n){let{asking:e,box:t,link:s,act:r}=n.actions,i=t.blocked.filter(a=>!s.ignored.has(a));return o("div",{class:"nbs-attention",role:"region","aria-label":"Needs you",children:[e&&o(dt,{asking:e},e.text),s.state?.cells.map(({id:a,question:l})=>{let u=f=>r("","answer",{cell:a,key:l?.key,agrees:f});return l&&o("div",{children:[o(Cn,{text:`A cell asks: ${l.text}`}),o("div",{class:"nbs-row",children:[o(_,{onClick:()=>u(!1),children:"Refuse"}),o(_,{kind:"danger",onClick:()=>u(!0),children:"Allow"})]})]},l.key)}),t.waiting>0&&o("div",{class:"nbs-row",children:[o("span",{children:P(t.waiting,"waiting change")}),o(_,{instant:!0,onClick:()=>n.setTab("Changes"),children:"Review"})]}),i.slice(0,Oe).map(a=>o("div",{class:"nbs-row",children:[o("span",{children:["Blocked ",o("span",{class:"nbs-code",children:a})]}),o(_,{"aria-label":`Allow ${a}`,onClick:()=>r("","allow_blocked",{host:a}),children:"Allow\u2026"}),o(_,{instant:!0,"aria-label":`Ignore ${a}`,title:"Ignore it",onClick:()=>s.ignore(a),children:"\xD7"})]},a)),i.length>Oe&&o("div",{children:o(_,{instant:!0,class:"nbs-link",onClick:()=>n.setTab("Activity"),children:P(i.length-Oe,"more blocked host")})})]})}function Cn({text:n}){return o("div",{class:"nbs-asked",children:n.split(`
`).map(e=>o("div",{class:e.startsWith(" ")?"nbs-named":"",children:e.trimStart()}))})}function dt({asking:n}){let e=R(null);return F(()=>{let t=document.activeElement;return e.current?.querySelector("button:last-child")?.focus(),()=>t?.focus()},[]),o("div",{role:"alertdialog","aria-label":n.text,ref:e,onKeyDown:t=>t.key==="Escape"&&n.answer(!1),children:[o(Cn,{text:n.text}),o("div",{class:"nbs-row",children:[o(_,{kind:"danger",onClick:()=>n.answer(!0),children:["Yes, ",n.verb.toLowerCase()]}),o(_,{instant:!0,onClick:()=>n.answer(!1),children:"Cancel"})]})]})}function Pn({actions:n,setTab:e}){let{earlier:t,resumable:s}=n.box;return t?o("div",{class:"nbs-row nbs-earlier",children:[o("span",{children:["Kept from before:"," ",o(_,{instant:!0,class:"nbs-link",onClick:()=>e("Files"),children:"files"}),t.checkpoints>0&&o(g,{children:[", ",o(_,{instant:!0,class:"nbs-link",onClick:()=>e("Variables"),children:P(t.checkpoints,"checkpoint")})]})]}),s&&o(Ne,{actions:n})]}):null}function Ne({actions:n}){return o(_,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>n.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function ge({actions:n}){let{dormant:e,state:t}=n.box,[s,r]=k(!1);O(()=>{e&&n.act("","open_files").then(a=>r(!a))},[]);let i=(e||t==="starting")&&!s;return n.box.attached?o(S,{children:"It is not running. Its program's next call starts it."}):o(S,{children:i?"Opening its files\u2026":me})}var ft="The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (\u25A0).";function Sn({actions:{box:n,link:e}}){let t=n.live?`${P(n.processes,"process","processes")}, in ${n.cwd}`:"";return o(Me,{link:e,atRest:n.building||t||(n.left?"":n.reason)})}function Me({link:n,atRest:e}){let t=n.reports.filter(r=>r.text),s=n.heldUp.length>0;return o("div",{class:"nbs-footer",role:"status",children:[t.map(({text:r,tone:i,progress:a})=>o(g,{children:[o("div",{class:`nbs-message nbs-${i}`,children:[r,a&&` ${L(a.done)} of ${L(a.total)}`]}),a&&o("progress",{value:a.done,max:a.total||1})]})),s&&o("div",{class:"nbs-message nbs-warning",children:ft}),!s&&!t.length&&o("div",{class:"nbs-message nbs-dim",children:e})]})}var bt=["download","end_upload","run","save","load","start","open_files","resume","choose","withdraw","take_offer"];function An({actions:n}){let{box:e,link:t,act:s}=n,[r]=e.calls,i=t.running(bt),a=t.reports.find(d=>d.stop)?.stop,l=!!(r||i.length||a||e.building),u=()=>{if(a&&!r&&!i.length)return a();let d=e.calls.map(m=>m.number);return s("","stop",{calls:d,tasks:i,build:!!e.building})},f=()=>t.watch(!0),p=d=>e.choices.filter(m=>m.attached===d).map(({key:m,name:c})=>o("option",{value:m,children:c},m));return o("div",{class:"nbs-header",children:[o("div",{class:"nbs-row",children:[o("select",{class:"nbs-picker","aria-label":"Sandbox",value:e.key,onChange:d=>t.watch(!0,d.currentTarget.value),onPointerEnter:f,onFocus:f,children:[p(!1),p(!0).length>0&&o("optgroup",{label:"Other programs",children:p(!0)})]}),o("span",{class:`nbs-state nbs-${e.state}`,children:e.state}),o("span",{class:`nbs-line nbs-dim ${r?"nbs-code":""}`,children:[r?r.code:e.live&&`on ${e.engine}`,e.calls.length>1&&` and ${e.calls.length-1} more`]})]}),o("div",{class:"nbs-row nbs-controls",children:[o(_,{instant:!0,kind:l?"danger":void 0,disabled:!l,title:"Stop the running code",onClick:u,children:"Stop"}),e.attached?o("span",{class:"nbs-dim nbs-whose",children:e.left?e.reason||"No program runs it now.":"Another program runs it."}):o(mt,{actions:n})]}),!e.left&&o(_t,{actions:n})]})}function mt({actions:{box:n,act:e}}){return o(g,{children:[o(_,{disabled:!n.undoDepth||n.calls.length>0,title:`Put variables, env and cwd back to before the last cell (${n.undo||"off"})`,means:n.undoTop,onClick:()=>e("Undoing","undo",{shown:n.undoTop}),children:"Undo"}),n.live?o(_,{title:"End every process",onClick:()=>e("Restarting","restart"),children:"Restart"},"restart"):o(_,{title:"Start the sandbox",onClick:()=>e("Starting","start"),children:"Start"},"start"),o(_,{title:"Start afresh, with no files",onClick:()=>e("Resetting","reset"),children:"Reset"})]})}function _t({actions:{box:n}}){let{limits:e,live:t}=n,[s]=n.calls,r=s?.limit??e.timeout,i=P(e.cpus,"core")+(n.cpusEnforced?"":", not enforced");return o("div",{class:"nbs-meters",children:[o(He,{name:"Memory",value:t?L(n.memory):"",limit:e.memory?L(e.memory):"",share:e.memory&&n.memory/e.memory}),o(He,{name:"CPU",value:t?n.cores.toFixed(1):"",limit:e.cpus?i:"",share:e.cpus&&n.cores/e.cpus}),o(He,{name:"Time",value:s?`${s.elapsed.toFixed(1)} s`:"",limit:r?de(r):"",share:s&&r?s.elapsed/r:0})]})}function He(n){let{name:e,value:t,limit:s}=n,r=Math.round(Math.min(n.share,1)*100);return o("div",{class:"nbs-meter",role:"meter","aria-label":e,"aria-valuenow":r,children:[o("div",{children:[o("span",{class:"nbs-dim",children:e}),o("span",{children:[o("b",{children:t})," ",o("span",{class:"nbs-dim",children:s?`${t?"of":"limit"} ${s}`:"no limit"})]})]}),o("div",{class:"nbs-track",children:o("div",{class:r>=85?"nbs-high":"",style:{width:`${r}%`}})})]})}var Rn=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
`;var Bn={on:["\u2713","in force"],off:["!","not in force"],note:["i","note"]};function De({actions:n}){let{locked:e,problem:t,limits:s}=n.box.settings;return o(g,{children:[(e||t)&&o("div",{class:"nbs-note-line",children:e||t}),o("div",{class:"nbs-settings",children:[s.map(({name:r,title:i,value:a})=>e?o(g,{children:[o("span",{children:i}),o("span",{class:"nbs-aside",children:a})]}):o(Ie,{actions:n,name:r,title:i,value:a,verb:"Set"},r)),!e&&o(ht,{actions:n})]}),o(wt,{actions:n}),o(xt,{actions:n})]})}function Z(n,e,t,s){let{calls:r,settings:i}=n.box,a=t==="network"||i.limits.some(u=>u.name===t),l=r.length&&!a?"Changing it once the cell has ended":"Changing it";return n.act(l,e,{name:t,value:s})}function ht({actions:n}){return o(g,{children:[o(Ie,{actions:n,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),o(vt,{actions:n}),o(yt,{actions:n}),o(Ie,{actions:n,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function Ie(n){let{actions:e,name:t,title:s,verb:r}=n,[i,a]=k(null),l=i??n.value??"",u=async()=>{await Z(e,"choose",t,l)&&a(null)};return o(g,{children:[o("span",{children:s}),o(J,{name:s,hint:n.hint??n.value,value:l,onInput:a}),o(_,{"aria-label":`${r}: ${s}`,disabled:!l.trim(),onClick:u,children:r})]})}function vt({actions:n}){let{settings:e,project:t,hasProject:s}=n.box,[r,i]=k(""),a=f=>e.folders.find(p=>p.value===f),l=a(r)??a(e.project)??e.folders[0],u=l?.value;return o(g,{children:[o("span",{children:"Folder"}),!u&&o("span",{class:"nbs-aside",children:"None can be given here."}),u&&o(g,{children:[o("select",{"aria-label":"Folder",value:u,onChange:f=>i(f.currentTarget.value),children:e.folders.map(f=>o("option",{value:f.value,children:f.label}))}),o(_,{"aria-label":"Use: Folder",means:u,title:"Give the sandbox a private copy of this folder",onClick:()=>Z(n,"choose","project",u),children:"Use"})]}),o("span",{class:"nbs-caption nbs-dim",children:[r&&u!==e.project&&o("div",{children:["To use: ",l?.label]}),"In use: ",s?t:"none"]})]})}function yt({actions:n}){let{box:e,link:t,act:s}=n,r=t.state?.cells.find(i=>i.id==="");return o(g,{children:[o("span",{children:"Packages"}),o("span",{children:"The repository's"}),o(_,{"aria-label":"Use: Packages",title:"Install the Python and the packages that the notebook's repository asks for",onClick:()=>s("Installing","choose",{name:"requirements",value:""}),children:"Use"}),o("span",{class:"nbs-caption nbs-dim",children:[e.building||e.live&&`In use: ${e.environment||"the default Python"}`,r?.offers.map(({key:i,label:a})=>o(_,{onClick:()=>s("Installing","take_offer",{cell:"",key:i}),children:a},i))]})]})}function wt({actions:n}){let{chosen:e}=n.box.settings;return e.length?o(g,{children:[o("h3",{children:"Remembered for this notebook"}),o("ul",{class:"nbs-list",children:e.map(({name:t,value:s,label:r,note:i})=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[r,o("div",{class:"nbs-warning",children:i})]}),o(_,{"aria-label":`Withdraw ${r}`,means:JSON.stringify(e),onClick:()=>Z(n,"withdraw",t,s),children:"Withdraw"})]},`${t} ${s}`))})]}):null}function xt({actions:{box:n}}){return o(g,{children:[o("h3",{children:"Protections"}),n.live?o("div",{class:"nbs-grid",children:n.protections.map(({kind:e,title:t,detail:s})=>o("div",{class:"nbs-item",children:[o("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":Bn[e][1],children:Bn[e][0]}),o("span",{children:t}),o("span",{class:"nbs-dim",children:s})]}))}):o("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function Fe({actions:n}){let{box:e}=n;if(e.project&&e.left)return o($n,{actions:n,mark:null});if(e.project)return e.live?o(kt,{actions:n}):o(ge,{actions:n});let[t]=e.settings.folders;return o(S,{children:[o("p",{children:"The sandbox has no project, so it has no changes to your files."}),t&&!e.settings.locked&&o(_,{title:"Give the sandbox a private copy of the notebook's folder",means:t.value,onClick:()=>Z(n,"choose","project",t.value),children:"Use this folder"})]})}function kt({actions:n}){let{value:e,error:t}=E(n,"changes_mark",{},{followsHost:!0});return e||t?o($n,{actions:n,mark:e}):null}function $n({actions:n,mark:e}){let[t,s]=k(""),{value:r,error:i,refresh:a}=E(n,"changes",{chosen:t},{revision:e});if(O(()=>{t&&r&&!r.changes.some(({key:d})=>d===t)&&s("")},[r]),!r&&!i)return n.box.left?o(S,{children:"Opening its files\u2026"}):null;if(!r?.total)return o(g,{children:[o(S,{children:[o("p",{children:i||`The sandbox has no changes for ${r?.folder}`}),o(_,{instant:!0,onClick:a,children:"Refresh"})]}),r&&o(Ln,{review:r})]});let{chosen:l,digest:u}=r,f=l?"this file":"all",p={means:`${l} ${u}`,disabled:t!==l};return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-target",children:[P(r.total,"change")," for ",o("span",{class:"nbs-code",children:r.folder}),r.conflicts>0&&o("div",{class:"nbs-bad",children:[P(r.conflicts,"conflict")," with your own edits"]})]}),o(_,{...p,kind:"primary",onClick:()=>n.act("Applying","apply",{chosen:l,digest:u}).then(a),children:["Apply ",f]}),o(_,{...p,onClick:()=>n.act("Discarding","discard",{chosen:l,digest:u}).then(a),children:["Discard ",f]})]}),o("ul",{class:"nbs-list nbs-short",children:r.changes.map(({key:d,path:m,kind:c,conflict:b,note:w})=>o("li",{children:[o(_,{instant:!0,class:"nbs-entry","aria-pressed":d===l,onClick:()=>s(d===l?"":d),children:[o(N,{text:m}),o("span",{class:b?"nbs-bad":`nbs-kind-${c}`,children:b?"conflict":c})]}),w&&o("div",{class:"nbs-remark nbs-dim",children:w})]},d))}),r.total>r.changes.length&&o("div",{class:"nbs-note-line",children:["The first ",r.changes.length," are listed."]}),o(Ln,{review:r}),o("pre",{class:"nbs-diff",children:r.lines.map(([d,m])=>o("div",{class:`nbs-diff-${d}`,children:m}))})]})}function Ln({review:{behind:n,totalBehind:e}}){return e?o("details",{class:"nbs-note-line",open:e<=3,children:[o("summary",{children:[P(e,"path stays","paths stay")," in the sandbox"]}),n.map(([t,s])=>o("div",{children:[o("span",{class:"nbs-code",children:t}),": ",s]})),e>n.length&&o("div",{children:["and ",P(e-n.length,"other")]})]}):null}function On({actions:n}){let[e,t]=k(""),{value:s,error:r}=E(n,"checkpoints");return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(J,{name:"Label of a new checkpoint",value:e,onInput:t}),o(_,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await n.act("Saving","save",{label:e})&&t("")},children:"Save"})]}),o("ul",{class:"nbs-list",children:s?.map(a=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[o(N,{text:a.label}),o("div",{class:"nbs-dim",children:[vn(a.created),", ",L(a.size),", ",P(a.variables,"variable")]})]}),o(_,{onClick:()=>n.act("Loading","load",{label:a.label}),children:"Load"})]},a.label))}),(r||s?.length===0)&&o(S,{children:r||"No checkpoints yet."})]})}var Nn=1<<20;function Tt(n){return new Promise((e,t)=>{let s=new FileReader;s.onload=()=>e(String(s.result).replace(/^[^,]*,/,"")),s.onerror=()=>t(s.error),s.readAsDataURL(n)})}async function Mn(n,e,t,s){let r=[],i=[],a=!1;s({stop:()=>a=!0});for(let[u,f]of t.entries())try{r.push((await Ct(n,e,f,s,()=>a)).text)}catch(p){let d=p instanceof K?"You kept the one that is there.":Q(p),m=p instanceof H?t.slice(u):[f];if(i.push(`Not uploaded: ${m.map(c=>c.name).join(", ")}. ${d}`),p instanceof H)break}return{text:[...r.length>1?[`Uploaded ${P(r.length,"file")}.`]:r,...i].join(`
`),warning:i.length>0}}async function Ct({request:n},e,t,s,r){let i=await n("begin_upload",{folder:e,name:t.name,size:t.size});try{for(let a=0;a<t.size&&!r();a+=Nn)s({text:`Uploading ${t.name}:`,progress:{done:a,total:t.size}}),await n("add_to_upload",{key:i,data:await Tt(t.slice(a,a+Nn))});if(r())throw new H("Stopped.")}catch(a){throw n("end_upload",{key:i,keep:!1}).catch(()=>{}),a}return n("end_upload",{key:i,keep:!0},a=>s({text:`Writing ${t.name}:`,progress:a}))}function Ue({actions:n}){let{live:e,left:t}=n.box;return e||t?o(Pt,{actions:n}):o(ge,{actions:n})}function Pt({actions:n}){let{attached:e,left:t}=n.box,[s,r]=k(""),[i,a]=k(null),{value:l,error:u,refresh:f}=E(n,"folder",{path:s},{followsHost:!t}),p=R(null);if(i)return o(St,{actions:n,...i,close:()=>a(null)});if(!l)return o(S,{children:[t&&!u&&"Opening its files\u2026",u&&o(g,{children:[u," ",o(_,{instant:!0,onClick:()=>r(""),children:"Back"})]})]});let{parent:d,entries:m}=l,c=b=>{let w=[...b.files??[]];return b.value="",n.attempt("Uploading",y=>Mn(n,l.path,w,y))};return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-place",children:o(N,{text:l.shown})}),o(_,{instant:!0,onClick:f,children:"Refresh"}),!e&&o(_,{instant:!0,onClick:()=>p.current?.click(),children:"Upload"}),o("input",{type:"file",multiple:!0,hidden:!0,ref:p,onChange:b=>c(b.currentTarget)})]}),l.total>m.length&&o("div",{class:"nbs-note-line",children:["The first ",m.length.toLocaleString("en")," of ",l.total.toLocaleString("en"),"."]}),o("ul",{class:"nbs-list",children:[d!==null&&o("li",{children:o(_,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>r(d),children:o(N,{text:"../"})})}),m.map(b=>o("li",{children:[b.folder?o(_,{instant:!0,class:"nbs-entry",onClick:()=>r(b.path),children:o(N,{text:`${b.name}/`})}):o(_,{instant:!0,class:"nbs-entry",onClick:()=>a(b),children:[o(N,{text:b.name}),o("span",{class:"nbs-dim",children:L(b.size)})]}),!e&&o(_,{class:"nbs-icon","aria-label":`Download ${b.name}`,title:"Copy it to the notebook's folder",onClick:()=>n.act(`Downloading ${b.name}`,"download",{path:b.path}),children:o("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},b.path))]}),!l.total&&o(S,{children:"This folder is empty."})]})}function St(n){let{actions:e,path:t,name:s,close:r}=n,{value:i,error:a}=E(e,"file",{path:t}),l=a||i?.note;return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(_,{instant:!0,onClick:r,children:"Back"}),o("span",{class:"nbs-place",children:o(N,{text:s})})]}),l&&o("div",{class:"nbs-note-line",children:l}),i?.image?o("img",{class:"nbs-image",alt:s,src:i.image}):o("pre",{children:i?.text})]})}var At={ok:"on",undone:"dim",running:"dim"};function he({actions:n}){let{history:e,attached:t}=n.box,[s,r]=k(0),i=e.findIndex(({number:u})=>u===s),a=i<0&&t?0:i,l=e[a];return o(V,{columns:{Time:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:e.map(u=>[fe(u.ended),u.kind,o(_,{instant:!0,class:"nbs-call","aria-pressed":u===l,title:u.lines.join(`
`),onClick:()=>r(u.number===s?0:u.number),children:u.lines.join(" \u21B5 ")}),o(_e,{tone:At[u.result]??"bad",children:u.result}),u.result!=="cut off"&&de(u.elapsed)]),below:l&&[a,o(Rt,{actions:n,...l},l.number)],empty:"Nothing has run yet."})}function Rt(n){let{actions:e,number:t,elapsed:s}=n,{value:r,error:i}=E(e,"call",{number:t},{revision:s});return o("div",{class:"nbs-opened",children:[o("pre",{"aria-label":"Its code",children:i||r?.code}),r?.output&&o("div",{class:"nbs-screen",children:o("div",{children:o("pre",{"aria-label":"Its output",children:r.output})})})]})}function je({actions:n}){let[e,t]=k(0),{jobs:s}=n.box,r=s.find(a=>a.number===e)??s[0],i=!n.box.attached&&" A cell with %%sandbox bash --bg starts one.";return r?o("div",{class:"nbs-run",children:[o("ul",{class:"nbs-list nbs-short",children:s.map(a=>o("li",{children:o(_,{instant:!0,class:"nbs-entry","aria-pressed":a===r,onClick:()=>t(a.number),children:[o("span",{class:"nbs-line nbs-code",children:[a.number,": ",a.command]}),o("span",{class:a.running?"nbs-on":"nbs-dim",children:a.state})]})},a.number))}),o(Et,{actions:n,job:r},r.number)]}):o(S,{children:["No jobs.",i]})}function Et({actions:n,job:e}){let{number:t}=e,[s,r]=k(""),{value:i,error:a}=E(n,"job_output",{number:t},{revision:e.size}),l=async()=>{r(""),await n.act("","send_to_job",{number:t,text:s})||r(s)};return o(g,{children:[o("div",{class:"nbs-screen",children:o("div",{children:o("pre",{children:a||i})})}),e.running&&o("div",{class:"nbs-row",children:[!n.box.attached&&o(g,{children:[o(J,{name:"A line for its input",value:s,onInput:r}),o(_,{instant:!0,onClick:l,children:"Send"})]}),o(_,{kind:"danger",onClick:()=>n.act("Killing","kill_job",{number:t}),children:"Kill"})]})]})}function Hn({actions:n}){let[e,t]=k(""),[s,r]=k("python"),[i,a]=k(null),l=R(null);return o("div",{class:"nbs-run",ref:l,children:[o("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:e,onInput:p=>t(p.currentTarget.value),onKeyDown:p=>{p.key!=="Enter"||!(p.shiftKey||p.ctrlKey||p.metaKey)||(p.preventDefault(),l.current?.querySelector("button")?.click())}}),o("div",{class:"nbs-row",children:[o("select",{"aria-label":"Language",onChange:p=>r(p.currentTarget.value),children:[o("option",{value:"python",children:"Python"}),o("option",{value:"bash",children:"bash"})]}),o(_,{kind:"primary",onClick:async()=>{e.trim()&&(a(null),await n.attempt("",async()=>(a(await n.request("run",{code:e,language:s},a)),null)))},children:"Run"})]}),o("div",{class:"nbs-screen",hidden:!i?.pieces.length&&!i?.image,children:o("div",{children:[o("pre",{children:i?.pieces.map(([p,d])=>o("span",{class:`nbs-${p}`,children:d}))}),i?.image&&o("img",{alt:"Output",src:`data:image/png;base64,${i.image}`})]})})]})}function In({actions:n}){let{box:e}=n,t=e.live?[[o("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return o(g,{children:[e.resumable&&!e.earlier&&o("div",{class:"nbs-row nbs-bar",children:o(Ne,{actions:n})}),o(V,{columns:{Name:"code",Value:"code wide"},rows:t,empty:"Its cwd and env are listed while it runs."})]})}function ve({actions:{box:n}}){return o(V,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:n.traffic.map(e=>[fe(e.time),o(g,{children:[o("div",{class:"nbs-code",children:e.host}),o("div",{class:"nbs-dim",children:e.reason})]}),o(_e,{tone:e.allowed?"on":"bad",children:e.allowed?"allowed":"blocked"}),e.allowed&&`${L(e.sent)} / ${L(e.received)}`]),empty:n.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})}var Bt=(n,e)=>+(n[1]==="module")-+(e[1]==="module");function Dn({actions:n}){let{box:e,link:t,openTable:s}=n,{value:r,error:i}=E(n,"variables"),[a,l]=k(""),u=R(null);r&&"rows"in r&&(u.current=r),e.live||(u.current=null);let f=u.current;if(!e.live)return o(S,{children:me});if(a)return o(Lt,{actions:n,name:a,close:()=>l("")});if(i||!f)return o(S,{children:i||"They are listed when Python is idle."});let p=d=>s?s({kernel:t.state?.kernel??"",sandbox:e.key,name:d},t):l(d);return o(g,{children:[r!==f&&o("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),f.total>f.rows.length&&o("div",{class:"nbs-note-line",children:["The first ",f.rows.length," of ",P(f.total,"variable"),"."]}),o("ul",{class:"nbs-list nbs-variables",children:[...f.rows].sort(Bt).map(([d,m,c,b])=>o("li",{children:[b?o(_,{instant:!0,class:"nbs-link nbs-line",title:"Open it as a table",onClick:()=>p(d),children:o("b",{class:"nbs-code",children:d})}):o("b",{class:"nbs-code nbs-line",title:d,children:d}),o("span",{class:"nbs-dim nbs-line",children:m}),o("span",{class:"nbs-code nbs-line",title:c,children:c})]}))}),!f.total&&o(S,{children:"No variables yet."})]})}function Lt({actions:n,name:e,close:t}){let{value:s,error:r}=E(n,"page",{name:e}),i=s&&"rows"in s?s:null,a=i?[...i.index,...i.body]:[],l=a[0]?.cells.map((f,p)=>a.map(({cells:d})=>d[p]))??[],u=s&&("busy"in s?"Python is busy.":`There is no table ${e} now.`);return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(_,{instant:!0,onClick:t,children:"Back"}),i&&o("span",{class:"nbs-place",children:[o("b",{class:"nbs-code",children:e}),": the first ",Be(l.length,i.body.length),", of"," ",Be(i.rows,i.columns),". The sidebar of JupyterLab opens it whole."]})]}),o(V,{columns:a.map(f=>[`${f.name}
${f.dtype}`,f.isNumber?"code end":"code"]),rows:l,empty:i?"It has no rows.":r||u||""})]})}var $t={Settings:{Settings:De},Variables:{Python:Dn,Checkpoints:On,Environment:In},Files:{Files:Ue},Changes:{Changes:Fe},Activity:{Jobs:je,History:he,Network:ve}},Fn={Activity:{History:he,Network:ve},Files:{Files:Ue},Changes:{Changes:Fe}},Ot={...Fn,Activity:{History:he,Jobs:je,Network:ve},Settings:{Settings:De}};function Un(n){let{actions:e,setTab:t}=n,{attached:s,left:r}=e.box,i=r?Fn:s?Ot:$t,a=Object.keys(i),l=a.includes(n.tab)?n.tab:a[0]??"",u=Object.entries(i[l]??{}),f=R(null);return F(()=>{f.current?.scrollTo(0,0)},[l]),o(g,{children:[o("div",{class:"nbs-tabs",role:"tablist",onKeyDown:d=>{let m=a.indexOf(l),c={ArrowRight:m+1,ArrowLeft:m-1,Home:0,End:-1}[d.key];if(c===void 0)return;d.preventDefault();let b=(c+a.length)%a.length;d.currentTarget.children[b].focus(),t(a[b]??l)},children:a.map(d=>o("button",{type:"button",role:"tab","aria-selected":d===l,tabIndex:d===l?0:-1,onClick:()=>t(d),children:d}))}),o("div",{class:"nbs-tab",role:"tabpanel","aria-label":l,tabIndex:0,ref:f,children:[o($e,{title:"Run",hidden:l!=="Activity"||s,children:o(Hn,{actions:e})}),u.map(([d,m])=>u.length>1?o($e,{title:d,children:o(m,{actions:e})},d):o(m,{actions:e},d))]})]})}var Nt={connecting:"Connecting to the kernel\u2026",connected:"Waiting for the kernel\u2026",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function Mt({place:n,children:e}){return o("div",{class:`nbs-panel nbs-in-${n} tex2jax_ignore mathjax_ignore`,children:[o("style",{children:Rn}),e]})}function jn({link:n,place:e,kernel:t,openTable:s}){let[,r]=Y(c=>c+1,0),[i,a]=k(""),l=c=>{n.dropPlainReports(),a(c)};F(()=>n.subscribe(()=>r(void 0)),[n]);let{state:u,presence:f}=n,p=t!==void 0&&(u?u.kernel!==t:f==="absent"),d=p?void 0:u?.sandbox,m=p?"gone":f;return o(Mt,{place:e,children:d?o(Ht,{link:n,box:d,tab:i,setTab:l,openTable:s},`${u?.kernel} ${d.key}`):o(g,{children:[o(S,{children:[!p&&u?.problem||Nt[m],m==="gone"&&e==="output"&&" Run this cell again."]}),n.reports.some(c=>c.text)&&o(Me,{link:n,atRest:""})]})})}function Ht(n){let e=gn(n.link,n.box,n.openTable);return o(g,{children:[o(An,{actions:e}),o(Tn,{actions:e,setTab:n.setTab}),o(Pn,{actions:e,setTab:n.setTab}),o(Un,{actions:e,tab:n.tab,setTab:n.setTab}),o(Sn,{actions:e})]})}function zn(n,e){let t=Math.random().toString(36).slice(2),s=0,r=new le(i=>n({...i,turn:s}));return n({opened:t}),r.receive({type:"connected"}),r.watch(!0),Se(o(jn,{link:r,place:"output"}),e),{receive(i){s=i.turn??s,r.receive(i)},close(){r.presence==="connected"&&n({closed:t}),Se(null,e)}}}var qn=["comm:close","comm_live_update","destroy"];function It({model:n,el:e}){let t=zn(r=>n.send(r),e),s=()=>t.receive({type:"gone"});n.on("msg:custom",t.receive);for(let r of qn)n.on(r,s);return()=>{n.off("msg:custom",t.receive);for(let r of qn)n.off(r,s);t.close()}}var nr={render:It};export{nr as default};
