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
var y,qe,Wn,D,he,ie,We,te,Ke,ye,ve,Kn,G=Symbol.for("pv"),ae={},le=[],Vn=/^m(i|n|o|s|text|space)$/,Ve=Array.isArray,Je=le.slice,q=Object.assign;function z(n){n&&n.parentNode&&n.remove()}function oe(n,e,t,s,r){var i={type:n,props:e,key:t,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:G,__v:r||++qe,__i:-1,__u:0};return!r&&y.vnode&&y.vnode(i),i}function g(n){return n.children}function se(n,e){this.props=n,this.context=e,this.__g=0}function W(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&W(n.__,n.__i+1)}function je(n){(8&n.__g||(n.__g|=8,D.push(n),ie++))&&he==y.debounceRendering||((he=y.debounceRendering)||queueMicrotask)(Ge)}function Ge(){try{for(var n,e,t,s,r,i,a,l=1;D.length;)if(y.__k&&y.__k(),D.length>l&&D.sort(We),n=D.shift(),l=D.length,n&&8&n.__g&&(r=n.__P)&&(s=(e=n.__v).__e,i=[],a=[],(t=q({constructor:G},e)).__v=e.__v+1,y.vnode&&y.vnode(t),we(r,t,e,n.__n,r.namespaceURI,32&e.__u?[s]:null,i,s||W(e),32&e.__u,a),t.__v=e.__v,t.__.__k[t.__i]=t,Ze(i,t,a),e.__=e.__e=null,t.__e!=s))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(ie=D.length)&&(he||queueMicrotask)(Ge)}}function Qe(n,e,t,s,r,i,a,l,u,d,c){var f,b,p,m,w,h,x,v=s.__k||le;for(Ve(e)||(e=[e]),u=Jn(t,e,v,u,h=e.length),f=0;f<h;f++)(p=t.__k[f])!=null&&(b=~p.__i&&v[p.__i]||ae,p.__i=f,x=we(n,p,b,r,i,a,l,u,d,c),m=p.__e,(b.ref!=p.ref||8&b.__u)&&(b.ref&&xe(b.ref,null,p,b),p.ref&&c.push(p.ref,p.__c||m,p)),w=w||m,!(4&p.__u)||p.__v&&u&&u==b.__e&&typeof p.type=="function"?typeof p.type=="function"&&x!==void 0?u=x:m&&(u=m.nextSibling):u=Ye(p,u,n,!b.__v),b.__&&(b.__=b.__e=null),p.__u&=-21);return t.__e=w,u}function Jn(n,e,t,s,r){var i,a,l,u,d,c,f,b,p,m=t.length,w=m,h=0,x=0,v=n.__k=Array(r);for(i=0;i<r;i++)(a=e[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=v[i]=oe(null,a):Ve(a)?a=v[i]=oe(g,{children:a}):a.constructor===G&&a.__b?a=v[i]=oe(a.type,a.props,a.key,a.ref,a.__v):v[i]=a,u=i+h,a.__=n,a.__b=n.__b+1,l=null,~(d=a.__i=Gn(a,t,u,w))&&(w--,(l=t[d])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,d==u-1?h--:d==u+1?h++:d!=u&&(d>u?h--:h++,x=1)):(~d||(r>m?h--:r<m&&h++),typeof a.type!="function"&&(a.__u|=4))):v[i]=null;if(x){for(c=[],f=[],i=0;i<r;i++)if((a=v[i])&&16&a.__u){for(h=0,b=c.length;h<b;)c[p=h+b>>1]<a.__i?h=p+1:b=p;c[h]=a.__i,f[i]=h+1}for(h=c.length;i--;)f[i]&&(f[i]==h?h--:v[i].__u|=4)}if(w)for(i=0;i<m;i++)!(l=t[i])||2&l.__u||(l.__e==s&&(s=W(l)),ke(l,l));return s}function Ye(n,e,t,s){var r,i,a,l,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=n,e=Ye(a,e,t,!1));return e}for(e&&!e.parentNode&&(e=W(n))&&!e.parentNode&&(e=null),l=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(l!=u&&(!s&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Gn(n,e,t,s){var r,i=n.key,a=n.type,l=e[t],u=l&&!(2&l.__u);if(l===null&&i==null||u&&i==l.key&&a==l.type)return t;if(s>(u?1:0)){for(r=t-1;r>=0;r--)if((l=e[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=t+1;r<e.length;r++)if((l=e[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function ze(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function ne(n,e,t,s,r){var i,a;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof s=="string"&&(n.style.cssText=s=""),s)for(e in s)t&&e in t||ze(n.style,e);if(t)for(e in t)s&&t[e]===s[e]||ze(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof s=="function"||(a=ve[e]||(ve[e]=Qn(e)),(n.__a||(n.__a={}))[e]=ye,i=e!=(e=e.replace(Ke,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,a,i):n.removeEventListener(e,a,i));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function Qn(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[te]==null)e[te]=ye++;else if(e[te]<this.__a[n])return;return t(y.event?y.event(e):e)}}}function we(n,e,t,s,r,i,a,l,u,d){var c,f,b,p,m,w,h,x,v,S,T,ge,Ue,De,F,Ie,U,j,O=e.type;if(e.constructor!==G)return null;128&t.__u&&(u=32&t.__u,c=t.__c.__z)&&(e.__u|=u,f=i=[],c.nodeType==8?l=re(c,i):i.push(c),l=i[0]||l),(c=y.__b)&&c(e);e:if(typeof O=="function"){b=a.length;try{if(x=e.props,v=(c=O.prototype)&&c.render,S=(c=O.contextType)&&s[c.__c],T=c?S?S.props.value:c.__:s,(p=t.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(v?e.__c=p=new O(x,T):(e.__c=p=new se(x,T),p.constructor=O,p.render=Xn),S&&S.sub(p),p.state||(p.state={}),p.__n=s,p.__g|=8,p.__h=[],p.__k=[]),v&&(p.__s||(p.__s=p.state),O.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=q({},p.__s)),q(p.__s,O.getDerivedStateFromProps(x,p.__s)))),m=p.props,w=p.state,p.__v=e,t.__c){if(x!==m&&v&&!O.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(x,T),e.__v==t.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(x,p.__s,T)===!1){e.__v!=t.__v&&(p.props=x,p.state=p.__s,p.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(L){L&&(L.__=e)}),le.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&a.push(p),l=W(t);break e}p.componentWillUpdate&&p.componentWillUpdate(x,p.__s,T),v&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(m,w,h)})}else v&&!O.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),v&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=T,p.props=x,p.__P=n,p.__g&=-5,ge=y.__r,Ue=v?1:25;do p.__g&=-9,ge&&ge(e),c=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--Ue);v&&(le.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(s=q({},s,p.getChildContext())),v&&t.__c&&p.getSnapshotBeforeUpdate&&(h=p.getSnapshotBeforeUpdate(m,w)),De=c&&c.type===g&&c.key==null?c.props.children:c,x.__P&&(c=l,r=(n=x.__P).namespaceURI,u=i=null,t.props&&t.props.__P!=n&&(t.__k.some(function(L){L&&ke(L,L)}),t.__k=null),l=t.__k&&W(t,0)),l=Qe(n,De,e,t,s,r,i,a,l,u,d),x.__P&&(e.__e=null,l=c),e.__u&=-161,f&&f.some(z),p.__h.length&&a.push(p),1&p.__g&&(p.__g&=-4)}catch(L){if(a.length=b,e.__v=null,u||i)if(L&&L.then){if(e.__u|=128|u,i){for(~(U=i.indexOf(l||void 0))||(U=i.length);(j=i[U-1])&&j.nodeType==8;)U--;for(;U<i.length;U++)if(j=i[U])if(i[U]=null,F){if(j==Ie)break}else{if(j.nodeType!=8)break;j.data.startsWith("$s")&&(Ie=re(F=j))}}if(!F){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;F=l}(c=re(F=e.__c.__z||(e.__c.__z=F)))?(e.__e=F,l=c):e.__e=l,l=l&&l.nextSibling}else i&&i.some(z);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Fe){Fe&&(Fe.__=e)}),L&&L.then||Xe(e),(c=t.__c)&&c.__v!=e&&((e.__c=c).__v=e),y.__e(L,e,t)}}else l=e.__e=Yn(t.__e,e,t,s,r,i,a,u,d,n);return(c=y.diffed)&&c(e),l}function re(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function Xe(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(Xe))}function Ze(n,e,t){for(var s=0;s<t.length;)xe(t[s++],t[s++],t[s++]);y.__c&&y.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(i){i.call(r)})}catch(i){y.__e(i,r.__v)}})}function Yn(n,e,t,s,r,i,a,l,u,d){var c,f,b,p,m,w,h,x,v=t.props||ae,S=e.props,T=e.type;if(T=="svg"?r="http://www.w3.org/2000/svg":T=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(c=0;c<i.length;c++)if((m=i[c])&&(T?m.localName==T:m.nodeType==3)){n=m,i[c]=null;break}}if(!n){if(x=d.ownerDocument||document,!T)return x.createTextNode(S);n=x.createElementNS(r,T,S.is?S:d),l&&(y.__m&&y.__m(e,i),l=!1),i=null}if(T){if(d=T=="template"&&n.content||n,i=T=="textarea"&&S.defaultValue!=null?null:i&&Je.call(d.childNodes),!l&&i)for(v={},c=0;c<n.attributes.length;c++)v[(m=n.attributes[c]).name]=m.value;for(c in v)m=v[c],c=="dangerouslySetInnerHTML"?b=m:c=="children"||c in S||c=="value"&&"defaultValue"in S||c=="checked"&&"defaultChecked"in S||ne(n,c,null,m,r);for(c in S)m=S[c],c=="children"?p=m:c=="dangerouslySetInnerHTML"?f=m:c=="value"?w=m:c=="checked"?h=m:l&&typeof m!="function"||v[c]===m||ne(n,c,m,v[c],r);f?(l||b&&(f.__html==b.__html||f.__html==n.innerHTML)||(n.innerHTML=f.__html),e.__k=[]):(b&&(n.textContent=""),(T=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Vn.test(T))&&(r="http://www.w3.org/1999/xhtml"),Qe(d,p,e,t,s,r,i,a,i?i[0]:t.__k&&W(t,0),l,u),i&&i.some(z)),l&&T!="textarea"||(c="value",T=="progress"&&w==null?n.removeAttribute(c):w==null||w===n[c]&&(T!="progress"||w)||ne(n,c,w,v[c],r),c="checked",h!=null&&h!=n[c]&&ne(n,c,h,v[c],r))}else v===S||l&&n.data==S||(n.data=S);return n}function xe(n,e,t,s){try{typeof n=="function"?e?e.__x=n(e)||1:s&&(s=s.__c||s.__e)&&(e=s.__x)&&(s.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){y.__e(r,t)}}function ke(n,e,t){var s,r,i,a;if(y.unmount&&y.unmount(n),!(s=n.ref)||s.current&&s.current!=n.__e||xe(s,null,e,n),s=n.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){y.__e(l,e)}s.__P=s.__n=null}if(s=n.__k)for(a=0;a<s.length;a++)s[a]&&ke(s[a],e,typeof n.type!="function"||t&&!n.props.__P);t||((s=n.__c)&&(s=s.__z)&&(r=re(s,i=[]))&&(s==n.__e&&i.some(z),z(r),z(s)),z(n.__e)),n.__e=n.__c=n.__=null}function Xn(n,e,t){return this.constructor(n,t)}function Te(n,e){var t,s,r,i;y.__&&y.__(n,e),e.nodeType==9&&(e=e.documentElement),s=(t=n&&32&n.__u)?null:e.__k,e.__k=oe(g,{children:[n]}),r=[],i=[],we(e,e.__k,s||ae,ae,e.namespaceURI,s?null:e.firstChild?Je.call(e.childNodes):null,r,s?s.__e:e.firstChild,t,i),Ze(r,e.__k,i),e.__k.props.children=null}y={__e:function(n,e,t,s){for(var r,i,a;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){n=l}}throw ie=0,n}},qe=0,Wn=function(n){return n!=null&&n.constructor===G},se.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),typeof n=="function"&&(n=n(q({},t),this.props)),n&&(q(t,n),this.__v&&(e&&this.__k.push(e),je(this)))},se.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),je(this))},se.prototype.render=g,D=[],ie=0,We=function(n,e){return n.__v.__b-e.__v.__b},te=Symbol(),Ke=/(PointerCapture)$|Capture$/i,ye=0,ve={},Kn=0;var et=800,K=class extends Error{},N=class extends Error{};function Q(n){return n instanceof Error?n.message:String(n)}var ce=class{constructor(e){this.send=e;this.presence="connecting";this.state=null;this.reports=[];this.ignored=new Set;this.listeners=new Set;this.pending=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0;this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let t={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(s=>s.isOpen),t],this.notify(),s=>{Object.assign(t,s),this.notify()}}ignore(e){this.ignored.add(e),this.notify()}dropPlainReports(){this.reports=this.reports.filter(e=>e.isOpen||e.tone!=="plain")}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,t])=>e.includes(t.op)).map(([t])=>t)}watch(e,t=this.watching.sandbox){this.watching={on:e,sandbox:t},this.presence==="connected"&&this.request("watch",this.watching).catch(()=>{})}async request(e,t={},s={}){let r=[];for(;;){let i=await this.exchange(e,t,r,s);if(i.error!==void 0)throw new(i.unfinished?N:Error)(i.error);if(!i.question)return i.value;if(!await s.ask?.(i.question))throw new K;r.push(i.question.text)}}receive(e){if(e.type!=="turn"){if(e.type==="state")this.takeState(e.state);else if(e.type==="accepted"||e.type==="reply"){let t=this.pending.get(e.id);if(!t)return;window.clearTimeout(t.timer),t.isHeldUp=!1,e.type==="reply"&&(this.pending.delete(e.id),t.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if(this.presence==="connected"){if(e.protocol!==5){this.presence="mismatch";return}this.state=e.problem?e:{sandbox:this.state?.sandbox,...e};for(let[t,s]of Object.entries(e.progress))this.pending.get(t)?.onProgress?.(s)}}takePresence(e){this.presence=e==="absent"&&this.presence==="gone"?"gone":e,this.state=null;for(let[t,s]of this.pending)window.clearTimeout(s.timer),s.resolve({type:"reply",id:t,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),e==="connected"&&this.watch(this.watching.on)}exchange(e,t,s,{sandbox:r,onProgress:i}){let a=`${this.prefix}-${++this.count}`;return this.presence!=="connected"?Promise.resolve({type:"reply",id:a,error:"The kernel is not connected.",unfinished:!0}):new Promise(l=>{let u=window.setTimeout(()=>{d.isHeldUp=!0,this.notify()},et),d={op:e,resolve:l,onProgress:i,timer:u,isHeldUp:!1};this.pending.set(a,d),this.send({id:a,op:e,args:t,sandbox:r,agreed:s}),this.notify()})}notify(){for(let e of[...this.listeners])e()}};var ln,E,en,Ce=Object.is,pe=0,cn=[],ue=[],A=y,nn=A.__r,tn=A.diffed,on=A.__c,sn=A.unmount;function de(n){var e=ln++;A.__h&&A.__h(E,e,pe||n),pe=0;var t=E.__H||(E.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function k(n){return pe=1,X(un,n)}function X(n,e,t){var s,r=de(2);return r.t=n,r.__c||(r.__=[t?t(e):un(void 0,e),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);Ce(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=E,E.__f||(E.__f=!0,E.shouldComponentUpdate=(s=E.shouldComponentUpdate,function(i,a,l){var u=this.__H;if(!u)return!0;var d=!1,c=this.props!=i;if(u.__.some(function(b){b.__N&&(d=!0,Ce(b.__[0],b.__N[0])||(c=!0))}),s){var f=s.call(this,i,a,l);return d?f||c:f}return!d||c}))),r.__}function M(n,e){var t=de(3);!A.__s&&Se(t.__H,e)&&(t.__P=!0,t.__=n,t.u=e,E.__H.__h.push(t))}function I(n,e){var t=de(4);!A.__s&&Se(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,E.__h.push(t))}function R(n){return pe=5,nt(function(){return{current:n}},[])}function nt(n,e){var t=de(7);return Se(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function pn(n){for(var e,t=[],s=function(){try{Y(e)}catch(r){n?A.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=ue.shift();)s();ue=t}function tt(){var n;do for(pn(1);n=cn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(Y),e.__h.some(Pe),e.__h=[]}catch(t){e.__h=[],A.__e(t,n.__v)}}while(ue.length)}A.__k=pn,A.__r=function(n){nn&&nn(n);var e=n.__c,t=e.__H;t&&(E==e?e.__h=[]:(t.__h.some(Y),t.__h.some(Pe)),t.__h=[],t.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),E=e,ln=0},A.diffed=function(n){tn&&tn(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&an(cn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),E=null},A.__c=function(n,e){e.some(function(t){try{t.__h.some(Y),t.__h=t.__h.filter(function(s){return!s.__||Pe(s)})}catch(s){t.__h=[function(){throw s}]}}),on&&on(n,e)},A.unmount=function(n){sn&&sn(n);var e,t,s=n.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,an(ue.push(r))}else Y(r)}catch(i){e=i}}),s.__H=void 0,e&&A.__e(e,s.__v))};var rn=typeof requestAnimationFrame=="function";function ot(n){var e=function(){clearTimeout(t),rn&&cancelAnimationFrame(s),setTimeout(n)},t=setTimeout(e,35),s=rn&&requestAnimationFrame(e)}function an(n){n!=1&&en==A.requestAnimationFrame||((en=A.requestAnimationFrame)||ot)(tt)}function Y(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Pe(n){n.__c=n.__()}function Se(n,e){return!n||n.length!=e.length||e.some(function(t,s){return!Ce(t,n[s])})}function un(n,e){return typeof e=="function"?e(n):e}var st=2e3,rt=1e3;function dn(n,e,t){let[s,r]=k(null),i=R(null);M(()=>()=>i.current?.answer(!1),[]);let a=c=>new Promise(f=>{i.current?.answer(!1);let b=p=>{i.current=null,r(null),f(p)};r(i.current={...c,answer:b})}),l=(c,f,b)=>n.request(c,f,{sandbox:e.key,ask:a,onProgress:b}),u=async(c,f)=>{let b=n.report(c&&`${c}\u2026`),p=(m,w)=>b({text:m,tone:w,isOpen:!1,progress:void 0,stop:void 0});try{let m=await f(b);return p(m?.text??"",m?.warning?"warning":"plain"),!0}catch(m){let w=m instanceof N&&c?`${c} did not finish. `:"";return p(m instanceof K?"":w+Q(m),"error"),!1}};return{link:n,box:e,asking:s,openTable:t,request:l,attempt:u,act:(c,f,b)=>u(c,p=>l(f,b,m=>p({progress:m})))}}function $({link:n,box:e},t,s={},{followsHost:r,revision:i}={}){let[a,l]=k({for:"",value:null,error:"",took:0}),[u,d]=k(0),c=()=>d(m=>m+1),f=R(!1),b=!e.calls.length,p=JSON.stringify([e.version,b,s,i,u]);return M(()=>{if(f.current||a.for===p)return;f.current=!0;let m=performance.now(),w=(h,x)=>{f.current=!1,l({for:p,value:h,error:x,took:performance.now()-m})};n.request(t,s,{sandbox:e.key}).then(h=>w(h,""),h=>w(null,Q(h)))}),M(()=>{if(!r||!b)return;let m=()=>n.isWatched&&!document.hidden&&!f.current&&c(),w=window.setInterval(m,Math.max(st,a.took*10));return()=>window.clearInterval(w)},[a,b]),M(()=>{if(!b||!a.value?.busy)return;let m=window.setTimeout(c,rt);return()=>window.clearTimeout(m)},[a,b]),{value:a.value,error:a.error,refresh:c}}function fn(n){return String(n<10?Math.round(n*10)/10:Math.round(n))}function B(n){let[e,t]=[n,"B"];for(let s of["kB","MB","GB","TB"]){if(e<1e3)break;[e,t]=[e/1024,s]}return`${fn(e)} ${t}`}function fe(n){return n>0&&n<.9995?`${Math.round(n*1e3)} ms`:`${fn(n)} s`}function Ae(n){return new Date(n*1e3).toLocaleTimeString([],{hourCycle:"h23"})}function bn(n){return new Date(n*1e3).toLocaleString([],{dateStyle:"medium",timeStyle:"short"})}function C(n,e,t=`${e}s`){return`${n.toLocaleString("en")} ${n===1?e:t}`}function Re(n,e){return`${C(n,"row")} \xD7 ${C(e,"column")}`}var mn=400,Ee=new Set,_n=-mn,be=!1;function it(n){(n instanceof KeyboardEvent?n.repeat:n.detail>1)?be&&(n.preventDefault(),n.stopImmediatePropagation()):be=!1}for(let n of["keydown","mousedown","click","dblclick"])window.addEventListener(n,it,{capture:!0});function at(){[_n,be]=[performance.now(),!0];for(let n of[...Ee])n()}function gn({onClick:n,means:e="",instant:t=!1}){let[,s]=X(d=>d+1,0),r=()=>s(void 0),i=R({means:e,since:performance.now(),isBusy:!1}).current;i.means!==e&&([i.means,i.since]=[e,performance.now()]);let a=()=>t?0:Math.max(i.since,_n)+mn-performance.now(),l=a();I(()=>{let d=l>0?window.setTimeout(r,Math.ceil(l)):void 0;return Ee.add(r),()=>{window.clearTimeout(d),Ee.delete(r)}});let u=async d=>{if(t)return be=!0,void n();if(!(d.detail>1||i.isBusy||a()>0)){i.isBusy=!0,at();try{await n()}finally{[i.isBusy,i.since]=[!1,performance.now()],r()}}};return{type:"button","aria-disabled":i.isBusy||l>0,onClick:u}}var lt=Symbol.for("pv"),ct=0;function o(n,e,t,s,r,i){e||(e={});var a,l,u=e;if("ref"in u&&typeof n!="function")for(l in u={},e)l=="ref"?a=e[l]:u[l]=e[l];var d={type:n,props:u,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:lt,__v:--ct,__i:-1,__u:0};return(r||i)&&(d.__source=r,d.__self=i),y.vnode&&y.vnode(d),d}var me="The sandbox is not running. A cell, or Start, starts it.",hn=14;function P({children:n}){return o("div",{class:"nbs-empty",children:n})}function Be(n){return o("details",{class:"nbs-section","aria-label":n.title,hidden:n.hidden,open:!0,children:[o("summary",{children:n.title}),o("div",{children:n.children})]})}function _({kind:n,onClick:e,means:t,instant:s,...r}){let i=gn({onClick:e,means:t,instant:s});return o("button",{class:`nbs-button nbs-${n??"plain"}`,...i,...r})}function V(n){return o("input",{type:"text","aria-label":n.name,placeholder:n.hint??n.name,spellcheck:!1,value:n.value,onInput:e=>n.onInput(e.currentTarget.value),onKeyDown:({key:e,isComposing:t,currentTarget:s})=>{e==="Enter"&&!t&&s.nextElementSibling.click()}})}function H({text:n}){let e=[...n];return o("span",{class:"nbs-name nbs-code",title:n,children:[o("span",{children:e.slice(0,-hn).join("")}),o("span",{children:e.slice(-hn).join("")})]})}function Le({tone:n,children:e}){return o("span",{class:`nbs-badge nbs-${n}`,children:e})}function J(n){if(!n.rows.length)return o(P,{children:n.empty});let e=Array.isArray(n.columns)?n.columns:Object.entries(n.columns),t=e.map(([,s])=>s.replace(/\w+/g,"nbs-$&"));return o("table",{children:[o("thead",{children:o("tr",{children:e.map(([s],r)=>o("th",{class:t[r],children:s}))})}),o("tbody",{children:n.rows.map(s=>o("tr",{children:s.map((r,i)=>o("td",{class:t[i],children:r}))}))})]})}var $e=2;function vn(n){let{asking:e,box:t,link:s,act:r}=n.actions,i=t.blocked.filter(a=>!s.ignored.has(a));return o("div",{class:"nbs-attention",role:"region","aria-label":"Needs you",children:[e&&o(pt,{asking:e},e.text),s.state?.cells.map(({id:a,question:l})=>{let u=d=>r("","answer",{cell:a,key:l?.key,agrees:d});return l&&o("div",{children:[o(yn,{text:`A cell asks: ${l.text}`}),o("div",{class:"nbs-row",children:[o(_,{onClick:()=>u(!1),children:"Refuse"}),o(_,{kind:"danger",onClick:()=>u(!0),children:"Allow"})]})]},l.key)}),t.waiting>0&&o("div",{class:"nbs-row",children:[o("span",{children:C(t.waiting,"waiting change")}),o(_,{instant:!0,onClick:()=>n.setTab("Changes"),children:"Review"})]}),i.slice(0,$e).map(a=>o("div",{class:"nbs-row",children:[o("span",{children:["Blocked ",o("span",{class:"nbs-code",children:a})]}),o(_,{"aria-label":`Allow ${a}`,onClick:()=>r("","allow_blocked",{host:a}),children:"Allow\u2026"}),o(_,{instant:!0,"aria-label":`Ignore ${a}`,title:"Ignore it",onClick:()=>s.ignore(a),children:"\xD7"})]},a)),i.length>$e&&o("div",{children:o(_,{instant:!0,class:"nbs-link",onClick:()=>n.setTab("Activity"),children:C(i.length-$e,"more blocked host")})})]})}function yn({text:n}){return o("div",{class:"nbs-asked",children:n.split(`
`).map(e=>o("div",{class:e.startsWith(" ")?"nbs-named":"",children:e.trimStart()}))})}function pt({asking:n}){let e=R(null);return I(()=>{let t=document.activeElement;return e.current?.querySelector("button:last-child")?.focus(),()=>t?.focus()},[]),o("div",{role:"alertdialog","aria-label":n.text,ref:e,onKeyDown:t=>t.key==="Escape"&&n.answer(!1),children:[o(yn,{text:n.text}),o("div",{class:"nbs-row",children:[o(_,{kind:"danger",onClick:()=>n.answer(!0),children:["Yes, ",n.verb.toLowerCase()]}),o(_,{instant:!0,onClick:()=>n.answer(!1),children:"Cancel"})]})]})}function wn({actions:n,setTab:e}){let{earlier:t,resumable:s}=n.box;return t?o("div",{class:"nbs-row nbs-earlier",children:[o("span",{children:["Kept from before:"," ",o(_,{instant:!0,class:"nbs-link",onClick:()=>e("Files"),children:"files"}),t.checkpoints>0&&o(g,{children:[", ",o(_,{instant:!0,class:"nbs-link",onClick:()=>e("Variables"),children:C(t.checkpoints,"checkpoint")})]})]}),s&&o(Oe,{actions:n})]}):null}function Oe({actions:n}){return o(_,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>n.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function _e({actions:n}){let{dormant:e,state:t}=n.box,[s,r]=k(!1);return M(()=>{e&&n.act("","open_files").then(a=>r(!a))},[]),o(P,{children:(e||t==="starting")&&!s?"Opening its files\u2026":me})}var ut="The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (\u25A0).";function xn({actions:{box:n,link:e}}){let t=n.live?`${C(n.processes,"process","processes")}, in ${n.cwd}`:"";return o(Ne,{link:e,atRest:n.building||t||n.reason})}function Ne({link:n,atRest:e}){let t=n.reports.filter(r=>r.text),s=n.heldUp.length>0;return o("div",{class:"nbs-footer",role:"status",children:[t.map(({text:r,tone:i,progress:a})=>o(g,{children:[o("div",{class:`nbs-message nbs-${i}`,children:[r,a&&` ${B(a.done)} of ${B(a.total)}`]}),a&&o("progress",{value:a.done,max:a.total||1})]})),s&&o("div",{class:"nbs-message nbs-warning",children:ut}),!s&&!t.length&&o("div",{class:"nbs-message nbs-dim",children:e})]})}var dt=["download","end_upload","run","save","load","start","open_files","resume","choose","withdraw","take_offer"];function kn({actions:n}){let{box:e,link:t,act:s}=n,[r]=e.calls,i=t.running(dt),a=t.reports.find(d=>d.stop)?.stop,l=!!(r||i.length||a||e.building),u=()=>{if(a&&!r&&!i.length)return a();let d=e.calls.map(c=>c.number);return s("","stop",{calls:d,tasks:i,build:!!e.building})};return o("div",{class:"nbs-header",children:[o("div",{class:"nbs-row",children:[o("select",{class:"nbs-picker","aria-label":"Sandbox",value:e.key,onChange:d=>t.watch(!0,d.currentTarget.value),children:e.choices.map(({key:d,name:c})=>o("option",{value:d,children:c}))}),o("span",{class:`nbs-state nbs-${e.state}`,children:e.state}),o("span",{class:`nbs-line nbs-dim ${r?"nbs-code":""}`,children:[r?r.code:e.live&&`on ${e.engine}`,e.calls.length>1&&` and ${e.calls.length-1} more`]})]}),o("div",{class:"nbs-row nbs-controls",children:[o(_,{instant:!0,kind:l?"danger":void 0,disabled:!l,title:"Stop the running code",onClick:u,children:"Stop"}),o(_,{disabled:!e.undoDepth||!!r,title:`Put variables, env and cwd back to before the last cell (${e.undo||"off"})`,means:e.undoTop,onClick:()=>s("Undoing","undo",{shown:e.undoTop}),children:"Undo"}),e.live?o(_,{title:"End every process",onClick:()=>s("Restarting","restart"),children:"Restart"},"restart"):o(_,{title:"Start the sandbox",onClick:()=>s("Starting","start"),children:"Start"},"start"),o(_,{title:"Start afresh, with no files",onClick:()=>s("Resetting","reset"),children:"Reset"})]}),o(ft,{actions:n})]})}function ft({actions:{box:n}}){let{limits:e,live:t}=n,[s]=n.calls,r=s?.limit??e.timeout,i=C(e.cpus,"core")+(n.cpusEnforced?"":", not enforced");return o("div",{class:"nbs-meters",children:[o(Me,{name:"Memory",value:t?B(n.memory):"",limit:e.memory?B(e.memory):"",share:e.memory&&n.memory/e.memory}),o(Me,{name:"CPU",value:t?n.cores.toFixed(1):"",limit:e.cpus?i:"",share:e.cpus&&n.cores/e.cpus}),o(Me,{name:"Time",value:s?`${s.elapsed.toFixed(1)} s`:"",limit:r?fe(r):"",share:s&&r?s.elapsed/r:0})]})}function Me(n){let{name:e,value:t,limit:s}=n,r=Math.round(Math.min(n.share,1)*100);return o("div",{class:"nbs-meter",role:"meter","aria-label":e,"aria-valuenow":r,children:[o("div",{children:[o("span",{class:"nbs-dim",children:e}),o("span",{children:[o("b",{children:t})," ",o("span",{class:"nbs-dim",children:s?`${t?"of":"limit"} ${s}`:"no limit"})]})]}),o("div",{class:"nbs-track",children:o("div",{class:r>=85?"nbs-high":"",style:{width:`${r}%`}})})]})}var Tn=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
.nbs-in-sidebar .nbs-section > div:has(.nbs-variables) {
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
`;var Pn={on:["\u2713","in force"],off:["!","not in force"],note:["i","note"]};function Sn({actions:n}){let{locked:e,problem:t,limits:s}=n.box.settings;return o(g,{children:[(e||t)&&o("div",{class:"nbs-note-line",children:e||t}),o("div",{class:"nbs-settings",children:[s.map(({name:r,title:i,value:a})=>e?o(g,{children:[o("span",{children:i}),o("span",{class:"nbs-aside",children:a})]}):o(He,{actions:n,name:r,title:i,value:a,verb:"Set"},r)),!e&&o(mt,{actions:n})]}),o(ht,{actions:n}),o(vt,{actions:n})]})}function Z(n,e,t,s){let{calls:r,settings:i}=n.box,a=t==="network"||i.limits.some(u=>u.name===t),l=r.length&&!a?"Changing it once the cell has ended":"Changing it";return n.act(l,e,{name:t,value:s})}function mt({actions:n}){return o(g,{children:[o(He,{actions:n,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),o(_t,{actions:n}),o(gt,{actions:n}),o(He,{actions:n,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function He(n){let{actions:e,name:t,title:s,verb:r}=n,[i,a]=k(null),l=i??n.value??"",u=async()=>{await Z(e,"choose",t,l)&&a(null)};return o(g,{children:[o("span",{children:s}),o(V,{name:s,hint:n.hint??n.value,value:l,onInput:a}),o(_,{"aria-label":`${r}: ${s}`,disabled:!l.trim(),onClick:u,children:r})]})}function _t({actions:n}){let{settings:e,project:t,hasProject:s}=n.box,[r,i]=k(""),a=d=>e.folders.find(c=>c.value===d),l=a(r)??a(e.project)??e.folders[0],u=l?.value;return o(g,{children:[o("span",{children:"Folder"}),!u&&o("span",{class:"nbs-aside",children:"None can be given here."}),u&&o(g,{children:[o("select",{"aria-label":"Folder",value:u,onChange:d=>i(d.currentTarget.value),children:e.folders.map(d=>o("option",{value:d.value,children:d.label}))}),o(_,{"aria-label":"Use: Folder",means:u,title:"Give the sandbox a private copy of this folder",onClick:()=>Z(n,"choose","project",u),children:"Use"})]}),o("span",{class:"nbs-caption nbs-dim",children:[r&&u!==e.project&&o("div",{children:["To use: ",l?.label]}),"In use: ",s?t:"none"]})]})}function gt({actions:n}){let{box:e,link:t,act:s}=n,r=t.state?.cells.find(i=>i.id==="");return o(g,{children:[o("span",{children:"Packages"}),o("span",{children:"The repository's"}),o(_,{"aria-label":"Use: Packages",title:"Install the Python and the packages that the notebook's repository asks for",onClick:()=>s("Installing","choose",{name:"requirements",value:""}),children:"Use"}),o("span",{class:"nbs-caption nbs-dim",children:[e.building||e.live&&`In use: ${e.environment||"the default Python"}`,r?.offers.map(({key:i,label:a})=>o(_,{onClick:()=>s("Installing","take_offer",{cell:"",key:i}),children:a},i))]})]})}function ht({actions:n}){let{chosen:e}=n.box.settings;return e.length?o(g,{children:[o("h3",{children:"Remembered for this notebook"}),o("ul",{class:"nbs-list",children:e.map(({name:t,value:s,label:r,note:i})=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[r,o("div",{class:"nbs-warning",children:i})]}),o(_,{"aria-label":`Withdraw ${r}`,means:JSON.stringify(e),onClick:()=>Z(n,"withdraw",t,s),children:"Withdraw"})]},`${t} ${s}`))})]}):null}function vt({actions:{box:n}}){return o(g,{children:[o("h3",{children:"Protections"}),n.live?o("div",{class:"nbs-grid",children:n.protections.map(({kind:e,title:t,detail:s})=>o("div",{class:"nbs-item",children:[o("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":Pn[e][1],children:Pn[e][0]}),o("span",{children:t}),o("span",{class:"nbs-dim",children:s})]}))}):o("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function Rn({actions:n}){let{box:e}=n;if(e.project)return e.live?o(yt,{actions:n}):o(_e,{actions:n});let[t]=e.settings.folders;return o(P,{children:[o("p",{children:"The sandbox has no project, so it has no changes to your files."}),t&&!e.settings.locked&&o(_,{title:"Give the sandbox a private copy of the notebook's folder",means:t.value,onClick:()=>Z(n,"choose","project",t.value),children:"Use this folder"})]})}function yt({actions:n}){let{value:e,error:t}=$(n,"changes_mark",{},{followsHost:!0});return e||t?o(wt,{actions:n,mark:e}):null}function wt({actions:n,mark:e}){let[t,s]=k(""),{value:r,error:i,refresh:a}=$(n,"changes",{chosen:t},{revision:e});if(M(()=>{t&&r&&!r.changes.some(({key:f})=>f===t)&&s("")},[r]),!r&&!i)return null;if(!r?.total)return o(g,{children:[o(P,{children:[o("p",{children:i||`The sandbox has no changes for ${r?.folder}`}),o(_,{instant:!0,onClick:a,children:"Refresh"})]}),r&&o(An,{review:r})]});let{chosen:l,digest:u}=r,d=l?"this file":"all",c={means:`${l} ${u}`,disabled:t!==l};return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-target",children:[C(r.total,"change")," for ",o("span",{class:"nbs-code",children:r.folder}),r.conflicts>0&&o("div",{class:"nbs-bad",children:[C(r.conflicts,"conflict")," with your own edits"]})]}),o(_,{...c,kind:"primary",onClick:()=>n.act("Applying","apply",{chosen:l,digest:u}),children:["Apply ",d]}),o(_,{...c,onClick:()=>n.act("Discarding","discard",{chosen:l,digest:u}),children:["Discard ",d]})]}),o("ul",{class:"nbs-list nbs-short",children:r.changes.map(({key:f,path:b,kind:p,conflict:m,note:w})=>o("li",{children:[o(_,{instant:!0,class:"nbs-entry","aria-pressed":f===l,onClick:()=>s(f===l?"":f),children:[o(H,{text:b}),o("span",{class:m?"nbs-bad":`nbs-kind-${p}`,children:m?"conflict":p})]}),w&&o("div",{class:"nbs-remark nbs-dim",children:w})]},f))}),r.total>r.changes.length&&o("div",{class:"nbs-note-line",children:["The first ",r.changes.length," are listed."]}),o(An,{review:r}),o("pre",{class:"nbs-diff",children:r.lines.map(([f,b])=>o("div",{class:`nbs-diff-${f}`,children:b}))})]})}function An({review:{behind:n,totalBehind:e}}){return e?o("details",{class:"nbs-note-line",open:e<=3,children:[o("summary",{children:[C(e,"path stays","paths stay")," in the sandbox"]}),n.map(([t,s])=>o("div",{children:[o("span",{class:"nbs-code",children:t}),": ",s]})),e>n.length&&o("div",{children:["and ",C(e-n.length,"other")]})]}):null}function En({actions:n}){let[e,t]=k(""),{value:s,error:r}=$(n,"checkpoints");return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(V,{name:"Label of a new checkpoint",value:e,onInput:t}),o(_,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await n.act("Saving","save",{label:e})&&t("")},children:"Save"})]}),o("ul",{class:"nbs-list",children:s?.map(a=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[o(H,{text:a.label}),o("div",{class:"nbs-dim",children:[bn(a.created),", ",B(a.size),", ",C(a.variables,"variable")]})]}),o(_,{onClick:()=>n.act("Loading","load",{label:a.label}),children:"Load"})]},a.label))}),(r||s?.length===0)&&o(P,{children:r||"No checkpoints yet."})]})}var Bn=1<<20;function xt(n){return new Promise((e,t)=>{let s=new FileReader;s.onload=()=>e(String(s.result).replace(/^[^,]*,/,"")),s.onerror=()=>t(s.error),s.readAsDataURL(n)})}async function Ln(n,e,t,s){let r=[],i=[],a=!1;s({stop:()=>a=!0});for(let[u,d]of t.entries())try{r.push((await kt(n,e,d,s,()=>a)).text)}catch(c){let f=c instanceof K?"You kept the one that is there.":Q(c),b=c instanceof N?t.slice(u):[d];if(i.push(`Not uploaded: ${b.map(p=>p.name).join(", ")}. ${f}`),c instanceof N)break}return{text:[...r.length>1?[`Uploaded ${C(r.length,"file")}.`]:r,...i].join(`
`),warning:i.length>0}}async function kt({request:n},e,t,s,r){let i=await n("begin_upload",{folder:e,name:t.name,size:t.size});try{for(let a=0;a<t.size&&!r();a+=Bn)s({text:`Uploading ${t.name}:`,progress:{done:a,total:t.size}}),await n("add_to_upload",{key:i,data:await xt(t.slice(a,a+Bn))});if(r())throw new N("Stopped.")}catch(a){throw n("end_upload",{key:i,keep:!1}).catch(()=>{}),a}return n("end_upload",{key:i,keep:!0},a=>s({text:`Writing ${t.name}:`,progress:a}))}function $n({actions:n}){return n.box.live?o(Tt,{actions:n}):o(_e,{actions:n})}function Tt({actions:n}){let[e,t]=k(""),{value:s,error:r,refresh:i}=$(n,"folder",{path:e},{followsHost:!0}),a=R(null);if(!s)return o(P,{children:r&&o(g,{children:[r," ",o(_,{instant:!0,onClick:()=>t(""),children:"Back"})]})});let{parent:l,entries:u}=s,d=c=>{let f=[...c.files??[]];return c.value="",n.attempt("Uploading",b=>Ln(n,s.path,f,b))};return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-place",children:o(H,{text:s.shown})}),o(_,{instant:!0,onClick:i,children:"Refresh"}),o(_,{instant:!0,onClick:()=>a.current?.click(),children:"Upload"}),o("input",{type:"file",multiple:!0,hidden:!0,ref:a,onChange:c=>d(c.currentTarget)})]}),s.total>u.length&&o("div",{class:"nbs-note-line",children:["The first ",u.length.toLocaleString("en")," of ",s.total.toLocaleString("en"),"."]}),o("ul",{class:"nbs-list",children:[l!==null&&o("li",{children:o(_,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>t(l),children:o(H,{text:"../"})})}),u.map(c=>o("li",{children:[c.folder?o(_,{instant:!0,class:"nbs-entry",onClick:()=>t(c.path),children:o(H,{text:`${c.name}/`})}):o("span",{class:"nbs-entry",children:[o(H,{text:c.name}),o("span",{class:"nbs-dim",children:B(c.size)})]}),o(_,{class:"nbs-icon","aria-label":`Download ${c.name}`,title:"Copy it to the notebook's folder",onClick:()=>n.act(`Downloading ${c.name}`,"download",{path:c.path}),children:o("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},c.path))]}),!s.total&&o(P,{children:"This folder is empty."})]})}function On({actions:n}){let[e,t]=k(0),{jobs:s}=n.box,r=s.find(i=>i.number===e)??s[0];return r?o("div",{class:"nbs-run",children:[o("ul",{class:"nbs-list nbs-short",children:s.map(i=>o("li",{children:o(_,{instant:!0,class:"nbs-entry","aria-pressed":i===r,onClick:()=>t(i.number),children:[o("span",{class:"nbs-line nbs-code",children:[i.number,": ",i.command]}),o("span",{class:i.running?"nbs-on":"nbs-dim",children:i.state})]})},i.number))}),o(Ct,{actions:n,job:r},r.number)]}):o(P,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})}function Ct({actions:n,job:e}){let{number:t}=e,[s,r]=k(""),{value:i,error:a}=$(n,"job_output",{number:t},{revision:e.size}),l=async()=>{r(""),await n.act("","send_to_job",{number:t,text:s})||r(s)};return o(g,{children:[o("div",{class:"nbs-screen",children:o("div",{children:o("pre",{children:a||i})})}),e.running&&o("div",{class:"nbs-row",children:[o(V,{name:"A line for its input",value:s,onInput:r}),o(_,{instant:!0,onClick:l,children:"Send"}),o(_,{kind:"danger",onClick:()=>n.act("Killing","kill_job",{number:t}),children:"Kill"})]})]})}function Nn({actions:n}){let[e,t]=k(""),[s,r]=k("python"),[i,a]=k(null),l=R(null);return o("div",{class:"nbs-run",ref:l,children:[o("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:e,onInput:c=>t(c.currentTarget.value),onKeyDown:c=>{c.key!=="Enter"||!(c.shiftKey||c.ctrlKey||c.metaKey)||(c.preventDefault(),l.current?.querySelector("button")?.click())}}),o("div",{class:"nbs-row",children:[o("select",{"aria-label":"Language",onChange:c=>r(c.currentTarget.value),children:[o("option",{value:"python",children:"Python"}),o("option",{value:"bash",children:"bash"})]}),o(_,{kind:"primary",onClick:async()=>{e.trim()&&(a(null),await n.attempt("",async()=>(a(await n.request("run",{code:e,language:s},a)),null)))},children:"Run"})]}),o("div",{class:"nbs-screen",hidden:!i?.pieces.length&&!i?.image,children:o("div",{children:[o("pre",{children:i?.pieces.map(([c,f])=>o("span",{class:`nbs-${c}`,children:f}))}),i?.image&&o("img",{alt:"Output",src:`data:image/png;base64,${i.image}`})]})})]})}var Pt={ok:"on",undone:"dim"};function Mn({actions:n}){let{box:e}=n,t=e.live?[[o("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return o(g,{children:[e.resumable&&!e.earlier&&o("div",{class:"nbs-row nbs-bar",children:o(Oe,{actions:n})}),o(J,{columns:{Name:"code",Value:"code wide"},rows:t,empty:"Its cwd and env are listed while it runs."})]})}function Hn({actions:{box:n}}){return o(J,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:n.history.map(e=>[Ae(e.ended),e.kind,o("span",{title:e.lines.join(`
`),children:e.lines.join(" \u21B5 ")}),o(Le,{tone:Pt[e.result]??"bad",children:e.result}),fe(e.elapsed)]),empty:"Nothing has run yet."})}function Un({actions:{box:n}}){return o(J,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:n.traffic.map(e=>[Ae(e.time),o(g,{children:[o("div",{class:"nbs-code",children:e.host}),o("div",{class:"nbs-dim",children:e.reason})]}),o(Le,{tone:e.allowed?"on":"bad",children:e.allowed?"allowed":"blocked"}),e.allowed&&`${B(e.sent)} / ${B(e.received)}`]),empty:n.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})}var St=(n,e)=>+(n[1]==="module")-+(e[1]==="module");function Dn({actions:n}){let{box:e,link:t,openTable:s}=n,{value:r,error:i}=$(n,"variables"),[a,l]=k(""),u=R(null);r&&"rows"in r&&(u.current=r),e.live||(u.current=null);let d=u.current;if(!e.live)return o(P,{children:me});if(a)return o(At,{actions:n,name:a,close:()=>l("")});if(i||!d)return o(P,{children:i||"They are listed when Python is idle."});let c=f=>s?s({kernel:t.state?.kernel??"",sandbox:e.key,name:f},t):l(f);return o(g,{children:[r!==d&&o("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),d.total>d.rows.length&&o("div",{class:"nbs-note-line",children:["The first ",d.rows.length," of ",C(d.total,"variable"),"."]}),o("ul",{class:"nbs-list nbs-variables",children:[...d.rows].sort(St).map(([f,b,p,m])=>o("li",{children:[m?o(_,{instant:!0,class:"nbs-link nbs-line",title:"Open it as a table",onClick:()=>c(f),children:o("b",{class:"nbs-code",children:f})}):o("b",{class:"nbs-code nbs-line",title:f,children:f}),o("span",{class:"nbs-dim nbs-line",children:b}),o("span",{class:"nbs-code nbs-line",title:p,children:p})]}))}),!d.total&&o(P,{children:"No variables yet."})]})}function At({actions:n,name:e,close:t}){let{value:s,error:r}=$(n,"page",{name:e}),i=s&&"rows"in s?s:null,a=i?[...i.index,...i.body]:[],l=a[0]?.cells.map((d,c)=>a.map(({cells:f})=>f[c]))??[],u=s&&("busy"in s?"Python is busy.":`There is no table ${e} now.`);return o(g,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(_,{instant:!0,onClick:t,children:"Back"}),i&&o("span",{class:"nbs-place",children:[o("b",{class:"nbs-code",children:e}),": the first ",Re(l.length,i.body.length),", of"," ",Re(i.rows,i.columns),". The sidebar of JupyterLab opens it whole."]})]}),o(J,{columns:a.map(d=>[`${d.name}
${d.dtype}`,d.isNumber?"code end":"code"]),rows:l,empty:i?"It has no rows.":r||u||""})]})}var In={Settings:{Settings:Sn},Variables:{Python:Dn,Checkpoints:En,Environment:Mn},Files:{Files:$n},Changes:{Changes:Rn},Activity:{Jobs:On,History:Hn,Network:Un}},ee=Object.keys(In);function Fn(n){let{actions:e,tab:t,setTab:s}=n,r=Object.entries(In[t]??{}),i=R(null);return I(()=>{i.current?.scrollTo(0,0)},[t]),o(g,{children:[o("div",{class:"nbs-tabs",role:"tablist",onKeyDown:l=>{let u=ee.indexOf(t),d={ArrowRight:u+1,ArrowLeft:u-1,Home:0,End:-1}[l.key];if(d===void 0)return;l.preventDefault();let c=(d+ee.length)%ee.length;l.currentTarget.children[c].focus(),s(ee[c]??t)},children:ee.map(l=>o("button",{type:"button",role:"tab","aria-selected":l===t,tabIndex:l===t?0:-1,onClick:()=>s(l),children:l}))}),o("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,ref:i,children:[o(Be,{title:"Run",hidden:t!=="Activity",children:o(Nn,{actions:e})}),r.map(([l,u])=>r.length>1?o(Be,{title:l,children:o(u,{actions:e})},l):o(u,{actions:e},l))]})]})}var Rt={connecting:"Connecting to the kernel\u2026",connected:"Waiting for the kernel\u2026",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function Et({place:n,children:e}){return o("div",{class:`nbs-panel nbs-in-${n} tex2jax_ignore mathjax_ignore`,children:[o("style",{children:Tn}),e]})}function jn({link:n,place:e,kernel:t,openTable:s}){let[,r]=X(p=>p+1,0),[i,a]=k("Settings"),l=p=>{n.dropPlainReports(),a(p)};I(()=>n.subscribe(()=>r(void 0)),[n]);let{state:u,presence:d}=n,c=t!==void 0&&(u?u.kernel!==t:d==="absent"),f=c?void 0:u?.sandbox,b=c?"gone":d;return o(Et,{place:e,children:f?o(Bt,{link:n,box:f,tab:i,setTab:l,openTable:s},`${u?.kernel} ${f.key}`):o(g,{children:[o(P,{children:[!c&&u?.problem||Rt[b],b==="gone"&&e==="output"&&" Run this cell again."]}),n.reports.some(p=>p.text)&&o(Ne,{link:n,atRest:""})]})})}function Bt(n){let e=dn(n.link,n.box,n.openTable);return o(g,{children:[o(kn,{actions:e}),o(vn,{actions:e,setTab:n.setTab}),o(wn,{actions:e,setTab:n.setTab}),o(Fn,{actions:e,tab:n.tab,setTab:n.setTab}),o(xn,{actions:e})]})}function zn(n,e){let t=Math.random().toString(36).slice(2),s=0,r=new ce(i=>n({...i,turn:s}));return n({opened:t}),r.receive({type:"connected"}),r.watch(!0),Te(o(jn,{link:r,place:"output"}),e),{receive(i){s=i.turn??s,r.receive(i)},close(){r.presence==="connected"&&n({closed:t}),Te(null,e)}}}var qn=["comm:close","comm_live_update","destroy"];function Lt({model:n,el:e}){let t=zn(r=>n.send(r),e),s=()=>t.receive({type:"gone"});n.on("msg:custom",t.receive);for(let r of qn)n.on(r,s);return()=>{n.off("msg:custom",t.receive);for(let r of qn)n.off(r,s);t.close()}}var Fs={render:Lt};export{Fs as default};
