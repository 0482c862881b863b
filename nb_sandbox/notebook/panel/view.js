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
var y,Fe,In,D,ge,ae,je,oe,qe,ye,ve,Fn,J=Symbol.for("pv"),le={},ce=[],jn=/^m(i|n|o|s|text|space)$/,ze=Array.isArray,Ke=ce.slice,z=Object.assign;function q(n){n&&n.parentNode&&n.remove()}function se(n,e,t,s,r){var i={type:n,props:e,key:t,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:J,__v:r||++Fe,__i:-1,__u:0};return!r&&y.vnode&&y.vnode(i),i}function h(n){return n.children}function re(n,e){this.props=n,this.context=e,this.__g=0}function K(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&K(n.__,n.__i+1)}function Ue(n){(8&n.__g||(n.__g|=8,D.push(n),ae++))&&ge==y.debounceRendering||((ge=y.debounceRendering)||queueMicrotask)(We)}function We(){try{for(var n,e,t,s,r,i,a,l=1;D.length;)if(y.__k&&y.__k(),D.length>l&&D.sort(je),n=D.shift(),l=D.length,n&&8&n.__g&&(r=n.__P)&&(s=(e=n.__v).__e,i=[],a=[],(t=z({constructor:J},e)).__v=e.__v+1,y.vnode&&y.vnode(t),xe(r,t,e,n.__n,r.namespaceURI,32&e.__u?[s]:null,i,s||K(e),32&e.__u,a),t.__v=e.__v,t.__.__k[t.__i]=t,Qe(i,t,a),e.__=e.__e=null,t.__e!=s))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(ae=D.length)&&(ge||queueMicrotask)(We)}}function Ve(n,e,t,s,r,i,a,l,u,d,c){var f,b,p,_,x,g,w,v=s.__k||ce;for(ze(e)||(e=[e]),u=qn(t,e,v,u,g=e.length),f=0;f<g;f++)(p=t.__k[f])!=null&&(b=~p.__i&&v[p.__i]||le,p.__i=f,w=xe(n,p,b,r,i,a,l,u,d,c),_=p.__e,(b.ref!=p.ref||8&b.__u)&&(b.ref&&we(b.ref,null,p,b),p.ref&&c.push(p.ref,p.__c||_,p)),x=x||_,!(4&p.__u)||p.__v&&u&&u==b.__e&&typeof p.type=="function"?typeof p.type=="function"&&w!==void 0?u=w:_&&(u=_.nextSibling):u=Je(p,u,n,!b.__v),b.__&&(b.__=b.__e=null),p.__u&=-21);return t.__e=x,u}function qn(n,e,t,s,r){var i,a,l,u,d,c,f,b,p,_=t.length,x=_,g=0,w=0,v=n.__k=Array(r);for(i=0;i<r;i++)(a=e[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=v[i]=se(null,a):ze(a)?a=v[i]=se(h,{children:a}):a.constructor===J&&a.__b?a=v[i]=se(a.type,a.props,a.key,a.ref,a.__v):v[i]=a,u=i+g,a.__=n,a.__b=n.__b+1,l=null,~(d=a.__i=zn(a,t,u,x))&&(x--,(l=t[d])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,d==u-1?g--:d==u+1?g++:d!=u&&(d>u?g--:g++,w=1)):(~d||(r>_?g--:r<_&&g++),typeof a.type!="function"&&(a.__u|=4))):v[i]=null;if(w){for(c=[],f=[],i=0;i<r;i++)if((a=v[i])&&16&a.__u){for(g=0,b=c.length;g<b;)c[p=g+b>>1]<a.__i?g=p+1:b=p;c[g]=a.__i,f[i]=g+1}for(g=c.length;i--;)f[i]&&(f[i]==g?g--:v[i].__u|=4)}if(x)for(i=0;i<_;i++)!(l=t[i])||2&l.__u||(l.__e==s&&(s=K(l)),ke(l,l));return s}function Je(n,e,t,s){var r,i,a,l,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=n,e=Je(a,e,t,!1));return e}for(e&&!e.parentNode&&(e=K(n))&&!e.parentNode&&(e=null),l=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(l!=u&&(!s&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function zn(n,e,t,s){var r,i=n.key,a=n.type,l=e[t],u=l&&!(2&l.__u);if(l===null&&i==null||u&&i==l.key&&a==l.type)return t;if(s>(u?1:0)){for(r=t-1;r>=0;r--)if((l=e[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=t+1;r<e.length;r++)if((l=e[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function Ie(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function te(n,e,t,s,r){var i,a;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof s=="string"&&(n.style.cssText=s=""),s)for(e in s)t&&e in t||Ie(n.style,e);if(t)for(e in t)s&&t[e]===s[e]||Ie(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof s=="function"||(a=ve[e]||(ve[e]=Kn(e)),(n.__a||(n.__a={}))[e]=ye,i=e!=(e=e.replace(qe,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,a,i):n.removeEventListener(e,a,i));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function Kn(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[oe]==null)e[oe]=ye++;else if(e[oe]<this.__a[n])return;return t(y.event?y.event(e):e)}}}function xe(n,e,t,s,r,i,a,l,u,d){var c,f,b,p,_,x,g,w,v,T,C,he,He,Ne,F,Oe,O,j,M=e.type;if(e.constructor!==J)return null;128&t.__u&&(u=32&t.__u,c=t.__c.__z)&&(e.__u|=u,f=i=[],c.nodeType==8?l=ie(c,i):i.push(c),l=i[0]||l),(c=y.__b)&&c(e);e:if(typeof M=="function"){b=a.length;try{if(w=e.props,v=(c=M.prototype)&&c.render,T=(c=M.contextType)&&s[c.__c],C=c?T?T.props.value:c.__:s,(p=t.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(v?e.__c=p=new M(w,C):(e.__c=p=new re(w,C),p.constructor=M,p.render=Vn),T&&T.sub(p),p.state||(p.state={}),p.__n=s,p.__g|=8,p.__h=[],p.__k=[]),v&&(p.__s||(p.__s=p.state),M.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=z({},p.__s)),z(p.__s,M.getDerivedStateFromProps(w,p.__s)))),_=p.props,x=p.state,p.__v=e,t.__c){if(w!==_&&v&&!M.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(w,C),e.__v==t.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(w,p.__s,C)===!1){e.__v!=t.__v&&(p.props=w,p.state=p.__s,p.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(B){B&&(B.__=e)}),ce.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&a.push(p),l=K(t);break e}p.componentWillUpdate&&p.componentWillUpdate(w,p.__s,C),v&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(_,x,g)})}else v&&!M.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),v&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=C,p.props=w,p.__P=n,p.__g&=-5,he=y.__r,He=v?1:25;do p.__g&=-9,he&&he(e),c=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--He);v&&(ce.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(s=z({},s,p.getChildContext())),v&&t.__c&&p.getSnapshotBeforeUpdate&&(g=p.getSnapshotBeforeUpdate(_,x)),Ne=c&&c.type===h&&c.key==null?c.props.children:c,w.__P&&(c=l,r=(n=w.__P).namespaceURI,u=i=null,t.props&&t.props.__P!=n&&(t.__k.some(function(B){B&&ke(B,B)}),t.__k=null),l=t.__k&&K(t,0)),l=Ve(n,Ne,e,t,s,r,i,a,l,u,d),w.__P&&(e.__e=null,l=c),e.__u&=-161,f&&f.some(q),p.__h.length&&a.push(p),1&p.__g&&(p.__g&=-4)}catch(B){if(a.length=b,e.__v=null,u||i)if(B&&B.then){if(e.__u|=128|u,i){for(~(O=i.indexOf(l||void 0))||(O=i.length);(j=i[O-1])&&j.nodeType==8;)O--;for(;O<i.length;O++)if(j=i[O])if(i[O]=null,F){if(j==Oe)break}else{if(j.nodeType!=8)break;j.data.startsWith("$s")&&(Oe=ie(F=j))}}if(!F){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;F=l}(c=ie(F=e.__c.__z||(e.__c.__z=F)))?(e.__e=F,l=c):e.__e=l,l=l&&l.nextSibling}else i&&i.some(q);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(De){De&&(De.__=e)}),B&&B.then||Ge(e),(c=t.__c)&&c.__v!=e&&((e.__c=c).__v=e),y.__e(B,e,t)}}else l=e.__e=Wn(t.__e,e,t,s,r,i,a,u,d,n);return(c=y.diffed)&&c(e),l}function ie(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function Ge(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(Ge))}function Qe(n,e,t){for(var s=0;s<t.length;)we(t[s++],t[s++],t[s++]);y.__c&&y.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(i){i.call(r)})}catch(i){y.__e(i,r.__v)}})}function Wn(n,e,t,s,r,i,a,l,u,d){var c,f,b,p,_,x,g,w,v=t.props||le,T=e.props,C=e.type;if(C=="svg"?r="http://www.w3.org/2000/svg":C=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(c=0;c<i.length;c++)if((_=i[c])&&(C?_.localName==C:_.nodeType==3)){n=_,i[c]=null;break}}if(!n){if(w=d.ownerDocument||document,!C)return w.createTextNode(T);n=w.createElementNS(r,C,T.is?T:d),l&&(y.__m&&y.__m(e,i),l=!1),i=null}if(C){if(d=C=="template"&&n.content||n,i=C=="textarea"&&T.defaultValue!=null?null:i&&Ke.call(d.childNodes),!l&&i)for(v={},c=0;c<n.attributes.length;c++)v[(_=n.attributes[c]).name]=_.value;for(c in v)_=v[c],c=="dangerouslySetInnerHTML"?b=_:c=="children"||c in T||c=="value"&&"defaultValue"in T||c=="checked"&&"defaultChecked"in T||te(n,c,null,_,r);for(c in T)_=T[c],c=="children"?p=_:c=="dangerouslySetInnerHTML"?f=_:c=="value"?x=_:c=="checked"?g=_:l&&typeof _!="function"||v[c]===_||te(n,c,_,v[c],r);f?(l||b&&(f.__html==b.__html||f.__html==n.innerHTML)||(n.innerHTML=f.__html),e.__k=[]):(b&&(n.textContent=""),(C=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&jn.test(C))&&(r="http://www.w3.org/1999/xhtml"),Ve(d,p,e,t,s,r,i,a,i?i[0]:t.__k&&K(t,0),l,u),i&&i.some(q)),l&&C!="textarea"||(c="value",C=="progress"&&x==null?n.removeAttribute(c):x==null||x===n[c]&&(C!="progress"||x)||te(n,c,x,v[c],r),c="checked",g!=null&&g!=n[c]&&te(n,c,g,v[c],r))}else v===T||l&&n.data==T||(n.data=T);return n}function we(n,e,t,s){try{typeof n=="function"?e?e.__x=n(e)||1:s&&(s=s.__c||s.__e)&&(e=s.__x)&&(s.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){y.__e(r,t)}}function ke(n,e,t){var s,r,i,a;if(y.unmount&&y.unmount(n),!(s=n.ref)||s.current&&s.current!=n.__e||we(s,null,e,n),s=n.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){y.__e(l,e)}s.__P=s.__n=null}if(s=n.__k)for(a=0;a<s.length;a++)s[a]&&ke(s[a],e,typeof n.type!="function"||t&&!n.props.__P);t||((s=n.__c)&&(s=s.__z)&&(r=ie(s,i=[]))&&(s==n.__e&&i.some(q),q(r),q(s)),q(n.__e)),n.__e=n.__c=n.__=null}function Vn(n,e,t){return this.constructor(n,t)}function Ce(n,e){var t,s,r,i;y.__&&y.__(n,e),e.nodeType==9&&(e=e.documentElement),s=(t=n&&32&n.__u)?null:e.__k,e.__k=se(h,{children:[n]}),r=[],i=[],xe(e,e.__k,s||le,le,e.namespaceURI,s?null:e.firstChild?Ke.call(e.childNodes):null,r,s?s.__e:e.firstChild,t,i),Qe(r,e.__k,i),e.__k.props.children=null}y={__e:function(n,e,t,s){for(var r,i,a;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){n=l}}throw ae=0,n}},Fe=0,In=function(n){return n!=null&&n.constructor===J},re.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=z({},this.state)),typeof n=="function"&&(n=n(z({},t),this.props)),n&&(z(t,n),this.__v&&(e&&this.__k.push(e),Ue(this)))},re.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),Ue(this))},re.prototype.render=h,D=[],ae=0,je=function(n,e){return n.__v.__b-e.__v.__b},oe=Symbol(),qe=/(PointerCapture)$|Capture$/i,ye=0,ve={},Fn=0;var Gn=800,W=class extends Error{},H=class extends Error{};function G(n){return n instanceof Error?n.message:String(n)}var pe=class{constructor(e){this.send=e;this.presence="connecting";this.state=null;this.reports=[];this.listeners=new Set;this.pending=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0;this.watching={on:!1}}subscribe(e){return this.listeners.add(e),()=>this.listeners.delete(e)}get isWatched(){return this.watching.on}report(e){let t={text:e,tone:"plain",isOpen:!0};return this.reports=[...this.reports.filter(s=>s.isOpen),t],this.notify(),s=>{Object.assign(t,s),this.notify()}}dropPlainReports(){this.reports=this.reports.filter(e=>e.isOpen||e.tone!=="plain")}get heldUp(){return[...this.pending.values()].filter(e=>e.isHeldUp).map(e=>e.op)}running(e){return[...this.pending].filter(([,t])=>e.includes(t.op)).map(([t])=>t)}watch(e,t=this.watching.sandbox){this.watching={on:e,sandbox:t},this.presence==="connected"&&this.request("watch",this.watching).catch(()=>{})}async request(e,t={},s={}){let r=[];for(;;){let i=await this.exchange(e,t,r,s);if(i.error!==void 0)throw new(i.unfinished?H:Error)(i.error);if(!i.question)return i.value;if(!await s.ask?.(i.question))throw new W;r.push(i.question.text)}}receive(e){if(e.type!=="turn"){if(e.type==="state")this.takeState(e.state);else if(e.type==="accepted"||e.type==="reply"){let t=this.pending.get(e.id);if(!t)return;window.clearTimeout(t.timer),t.isHeldUp=!1,e.type==="reply"&&(this.pending.delete(e.id),t.resolve(e))}else this.takePresence(e.type);this.notify()}}takeState(e){if(this.presence==="connected"){if(e.protocol!==4){this.presence="mismatch";return}this.state=e.problem?e:{sandbox:this.state?.sandbox,...e};for(let[t,s]of Object.entries(e.progress))this.pending.get(t)?.onProgress?.(s)}}takePresence(e){this.presence=e==="absent"&&this.presence==="gone"?"gone":e,this.state=null;for(let[t,s]of this.pending)window.clearTimeout(s.timer),s.resolve({type:"reply",id:t,error:"The connection to the kernel has ended.",unfinished:!0});this.pending.clear(),e==="connected"&&this.watch(this.watching.on)}exchange(e,t,s,{sandbox:r,onProgress:i}){let a=`${this.prefix}-${++this.count}`;return this.presence!=="connected"?Promise.resolve({type:"reply",id:a,error:"The kernel is not connected.",unfinished:!0}):new Promise(l=>{let u=window.setTimeout(()=>{d.isHeldUp=!0,this.notify()},Gn),d={op:e,resolve:l,onProgress:i,timer:u,isHeldUp:!1};this.pending.set(a,d),this.send({id:a,op:e,args:t,sandbox:r,agreed:s}),this.notify()})}notify(){for(let e of[...this.listeners])e()}};var sn,R,Ye,Te=Object.is,ue=0,rn=[],de=[],P=y,Xe=P.__r,Ze=P.diffed,en=P.__c,nn=P.unmount;function fe(n){var e=sn++;P.__h&&P.__h(R,e,ue||n),ue=0;var t=R.__H||(R.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function k(n){return ue=1,Y(ln,n)}function Y(n,e,t){var s,r=fe(2);return r.t=n,r.__c||(r.__=[t?t(e):ln(void 0,e),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);Te(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=R,R.__f||(R.__f=!0,R.shouldComponentUpdate=(s=R.shouldComponentUpdate,function(i,a,l){var u=this.__H;if(!u)return!0;var d=!1,c=this.props!=i;if(u.__.some(function(b){b.__N&&(d=!0,Te(b.__[0],b.__N[0])||(c=!0))}),s){var f=s.call(this,i,a,l);return d?f||c:f}return!d||c}))),r.__}function U(n,e){var t=fe(3);!P.__s&&Se(t.__H,e)&&(t.__P=!0,t.__=n,t.u=e,R.__H.__h.push(t))}function I(n,e){var t=fe(4);!P.__s&&Se(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,R.__h.push(t))}function A(n){return ue=5,Qn(function(){return{current:n}},[])}function Qn(n,e){var t=fe(7);return Se(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function an(n){for(var e,t=[],s=function(){try{Q(e)}catch(r){n?P.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=de.shift();)s();de=t}function Yn(){var n;do for(an(1);n=rn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(Q),e.__h.some(Pe),e.__h=[]}catch(t){e.__h=[],P.__e(t,n.__v)}}while(de.length)}P.__k=an,P.__r=function(n){Xe&&Xe(n);var e=n.__c,t=e.__H;t&&(R==e?e.__h=[]:(t.__h.some(Q),t.__h.some(Pe)),t.__h=[],t.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),R=e,sn=0},P.diffed=function(n){Ze&&Ze(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&on(rn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),R=null},P.__c=function(n,e){e.some(function(t){try{t.__h.some(Q),t.__h=t.__h.filter(function(s){return!s.__||Pe(s)})}catch(s){t.__h=[function(){throw s}]}}),en&&en(n,e)},P.unmount=function(n){nn&&nn(n);var e,t,s=n.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,on(de.push(r))}else Q(r)}catch(i){e=i}}),s.__H=void 0,e&&P.__e(e,s.__v))};var tn=typeof requestAnimationFrame=="function";function Xn(n){var e=function(){clearTimeout(t),tn&&cancelAnimationFrame(s),setTimeout(n)},t=setTimeout(e,35),s=tn&&requestAnimationFrame(e)}function on(n){n!=1&&Ye==P.requestAnimationFrame||((Ye=P.requestAnimationFrame)||Xn)(Yn)}function Q(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Pe(n){n.__c=n.__()}function Se(n,e){return!n||n.length!=e.length||e.some(function(t,s){return!Te(t,n[s])})}function ln(n,e){return typeof e=="function"?e(n):e}var Zn=2e3;function cn(n,e){let[t,s]=k(null),r=A(null);U(()=>()=>r.current?.answer(!1),[]);let i=d=>new Promise(c=>{r.current?.answer(!1);let f=b=>{r.current=null,s(null),c(b)};s(r.current={...d,answer:f})}),a=(d,c,f)=>n.request(d,c,{sandbox:e.key,ask:i,onProgress:f}),l=async(d,c)=>{let f=n.report(d&&`${d}\u2026`),b=(p,_)=>f({text:p,tone:_,isOpen:!1,progress:void 0,stop:void 0});try{let p=await c(f);return b(p?.text??"",p?.warning?"warning":"plain"),!0}catch(p){let _=p instanceof H&&d?`${d} did not finish. `:"";return b(p instanceof W?"":_+G(p),"error"),!1}};return{link:n,box:e,asking:t,request:a,attempt:l,act:(d,c,f)=>l(d,b=>a(c,f,p=>b({progress:p})))}}function $({link:n,box:e},t,s={},{followsHost:r,revision:i}={}){let[a,l]=k({for:"",value:null,error:"",took:0}),[u,d]=k(0),c=()=>d(_=>_+1),f=A(!1),b=!e.calls.length,p=JSON.stringify([e.version,b,s,i,u]);return U(()=>{if(f.current||a.for===p)return;f.current=!0;let _=performance.now(),x=(g,w)=>{f.current=!1,l({for:p,value:g,error:w,took:performance.now()-_})};n.request(t,s,{sandbox:e.key}).then(g=>x(g,""),g=>x(null,G(g)))}),U(()=>{if(!r||!b)return;let _=()=>n.isWatched&&!document.hidden&&!f.current&&c(),x=window.setInterval(_,Math.max(Zn,a.took*10));return()=>window.clearInterval(x)},[a,b]),{value:a.value,error:a.error,refresh:c}}function pn(n){return String(n<10?Math.round(n*10)/10:Math.round(n))}function L(n){let[e,t]=[n,"B"];for(let s of["kB","MB","GB","TB"]){if(e<1e3)break;[e,t]=[e/1024,s]}return`${pn(e)} ${t}`}function be(n){return n>0&&n<.9995?`${Math.round(n*1e3)} ms`:`${pn(n)} s`}function Ee(n){return new Date(n*1e3).toLocaleTimeString([],{hourCycle:"h23"})}function un(n){return new Date(n*1e3).toLocaleString([],{dateStyle:"medium",timeStyle:"short"})}function S(n,e,t=`${e}s`){return`${n.toLocaleString("en")} ${n===1?e:t}`}var dn=400,Ae=new Set,fn=-dn,_e=!1;function et(n){(n instanceof KeyboardEvent?n.repeat:n.detail>1)?_e&&(n.preventDefault(),n.stopImmediatePropagation()):_e=!1}for(let n of["keydown","mousedown","click","dblclick"])window.addEventListener(n,et,{capture:!0});function nt(){[fn,_e]=[performance.now(),!0];for(let n of[...Ae])n()}function bn({onClick:n,means:e="",instant:t=!1}){let[,s]=Y(d=>d+1,0),r=()=>s(void 0),i=A({means:e,since:performance.now(),isBusy:!1}).current;i.means!==e&&([i.means,i.since]=[e,performance.now()]);let a=()=>t?0:Math.max(i.since,fn)+dn-performance.now(),l=a();I(()=>{let d=l>0?window.setTimeout(r,Math.ceil(l)):void 0;return Ae.add(r),()=>{window.clearTimeout(d),Ae.delete(r)}});let u=async d=>{if(t)return _e=!0,void n();if(!(d.detail>1||i.isBusy||a()>0)){i.isBusy=!0,nt();try{await n()}finally{[i.isBusy,i.since]=[!1,performance.now()],r()}}};return{type:"button","aria-disabled":i.isBusy||l>0,onClick:u}}var tt=Symbol.for("pv"),ot=0;function o(n,e,t,s,r,i){e||(e={});var a,l,u=e;if("ref"in u&&typeof n!="function")for(l in u={},e)l=="ref"?a=e[l]:u[l]=e[l];var d={type:n,props:u,key:t,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:tt,__v:--ot,__i:-1,__u:0};return(r||i)&&(d.__source=r,d.__self=i),y.vnode&&y.vnode(d),d}var X="The sandbox is not running. A cell, or Start, starts it.",_n=14;function E({children:n}){return o("div",{class:"nbs-empty",children:n})}function m({kind:n,onClick:e,means:t,instant:s,...r}){let i=bn({onClick:e,means:t,instant:s});return o("button",{class:`nbs-button nbs-${n??"plain"}`,...i,...r})}function V(n){return o("input",{type:"text","aria-label":n.name,placeholder:n.hint??n.name,spellcheck:!1,value:n.value,onInput:e=>n.onInput(e.currentTarget.value),onKeyDown:({key:e,isComposing:t,currentTarget:s})=>{e==="Enter"&&!t&&s.nextElementSibling.click()}})}function N({text:n}){let e=[...n];return o("span",{class:"nbs-name nbs-code",title:n,children:[o("span",{children:e.slice(0,-_n).join("")}),o("span",{children:e.slice(-_n).join("")})]})}function Re({good:n,children:e}){return o("span",{class:`nbs-badge nbs-${n?"on":"bad"}`,children:e})}function Z(n){if(!n.rows.length)return o(E,{children:n.empty});let e=Object.values(n.columns).map(t=>t.replace(/\w+/g,"nbs-$&"));return o("table",{children:[o("thead",{children:o("tr",{children:Object.keys(n.columns).map((t,s)=>o("th",{class:e[s],children:t}))})}),o("tbody",{children:n.rows.map(t=>o("tr",{children:t.map((s,r)=>o("td",{class:e[r],children:s}))}))})]})}function mn({actions:n,setTab:e}){let{earlier:t,resumable:s}=n.box;if(!t)return null;let r={Files:"files",Changes:t.changes&&S(t.changes,"waiting change"),Checkpoints:t.checkpoints&&S(t.checkpoints,"checkpoint")},i=Object.entries(r).filter(([,a])=>a);return o("div",{class:"nbs-row nbs-earlier",children:[o("span",{children:["Kept from before:",i.map(([a,l],u)=>o(h,{children:[u?", ":" ",o(m,{instant:!0,class:"nbs-link",onClick:()=>e(a),children:l})]}))]}),s&&o(Le,{actions:n})]})}function Le({actions:n}){return o(m,{title:"As the last kernel left them. Variables come back only from a checkpoint",onClick:()=>n.act("Bringing back env and cwd","resume"),children:"Bring back env and cwd"})}function me({actions:n}){let{dormant:e,state:t}=n.box,[s,r]=k(!1);return U(()=>{e&&n.act("","open_files").then(a=>r(!a))},[]),o(E,{children:(e||t==="starting")&&!s?"Opening its files\u2026":X})}var st="The kernel is busy, so this waits for the running cell. To stop that at once, use Jupyter's interrupt button (\u25A0).";function hn({actions:{asking:n,box:e,link:t}}){if(n)return o(rt,{asking:n},n.text);let s=e.live?`${S(e.processes,"process","processes")}, in ${e.cwd}`:"";return o(Be,{link:t,atRest:e.building||s||e.reason})}function Be({link:n,atRest:e}){let t=n.reports.filter(r=>r.text),s=n.heldUp.length>0;return o("div",{class:"nbs-footer",role:"status",children:[t.map(({text:r,tone:i,progress:a})=>o(h,{children:[o("div",{class:`nbs-message nbs-${i}`,children:[r,a&&` ${L(a.done)} of ${L(a.total)}`]}),a&&o("progress",{value:a.done,max:a.total||1})]})),s&&o("div",{class:"nbs-message nbs-warning",children:st}),!s&&!t.length&&o("div",{class:"nbs-message nbs-dim",children:e})]})}function rt({asking:n}){let e=A(null);return I(()=>{let t=document.activeElement;return e.current?.querySelector("button:last-child")?.focus(),()=>t?.focus()},[]),o("div",{class:"nbs-footer",role:"alertdialog","aria-label":n.text,ref:e,onKeyDown:t=>t.key==="Escape"&&n.answer(!1),children:[o("div",{class:"nbs-message nbs-warning",children:n.text}),o("div",{class:"nbs-row",children:[o(m,{kind:"danger",onClick:()=>n.answer(!0),children:["Yes, ",n.verb.toLowerCase()]}),o(m,{instant:!0,onClick:()=>n.answer(!1),children:"Cancel"})]})]})}var it=["download","end_upload","run","save","load","start","open_files","resume","choose","withdraw","take_offer"];function gn({actions:n}){let{box:e,link:t,act:s}=n,[r]=e.calls,i=t.running(it),a=t.reports.find(d=>d.stop)?.stop,l=!!(r||i.length||a||e.building),u=()=>{if(a&&!r&&!i.length)return a();let d=e.calls.map(c=>c.number);return s("","stop",{calls:d,tasks:i,build:!!e.building})};return o("div",{class:"nbs-header",children:[o("div",{class:"nbs-row",children:[o("select",{class:"nbs-picker","aria-label":"Sandbox",value:e.key,onChange:d=>t.watch(!0,d.currentTarget.value),children:e.choices.map(({key:d,name:c})=>o("option",{value:d,children:c}))}),o("span",{class:`nbs-state nbs-${e.state}`,children:e.state}),o("span",{class:`nbs-line nbs-dim ${r?"nbs-code":""}`,children:[r?r.code:e.live&&`on ${e.engine}`,e.calls.length>1&&` and ${e.calls.length-1} more`]})]}),o("div",{class:"nbs-row nbs-controls",children:[o(m,{instant:!0,kind:l?"danger":void 0,disabled:!l,title:"Stop the running code",onClick:u,children:"Stop"}),o(m,{disabled:!e.undoDepth||!!r,title:`Put variables, env and cwd back to before the last cell (${e.undo||"off"})`,means:e.undoTop,onClick:()=>s("Undoing","undo",{shown:e.undoTop}),children:"Undo"}),e.live?o(m,{title:"End every process",onClick:()=>s("Restarting","restart"),children:"Restart"},"restart"):o(m,{title:"Start the sandbox",onClick:()=>s("Starting","start"),children:"Start"},"start"),o(m,{title:"Start afresh, with no files",onClick:()=>s("Resetting","reset"),children:"Reset"})]}),o(at,{actions:n})]})}function at({actions:{box:n}}){let{limits:e,live:t}=n,[s]=n.calls,r=s?.limit??e.timeout,i=S(e.cpus,"core")+(n.cpusEnforced?"":", not enforced");return o("div",{class:"nbs-meters",children:[o($e,{name:"Memory",value:t?L(n.memory):"",limit:e.memory?L(e.memory):"",share:e.memory&&n.memory/e.memory}),o($e,{name:"CPU",value:t?n.cores.toFixed(1):"",limit:e.cpus?i:"",share:e.cpus&&n.cores/e.cpus}),o($e,{name:"Time",value:s?`${s.elapsed.toFixed(1)} s`:"",limit:r?be(r):"",share:s&&r?s.elapsed/r:0})]})}function $e(n){let{name:e,value:t,limit:s}=n,r=Math.round(Math.min(n.share,1)*100);return o("div",{class:"nbs-meter",role:"meter","aria-label":e,"aria-valuenow":r,children:[o("div",{children:[o("span",{class:"nbs-dim",children:e}),o("span",{children:[o("b",{children:t})," ",o("span",{class:"nbs-dim",children:s?`${t?"of":"limit"} ${s}`:"no limit"})]})]}),o("div",{class:"nbs-track",children:o("div",{class:r>=85?"nbs-high":"",style:{width:`${r}%`}})})]})}var vn=`/* Colours are JupyterLab's. The fallbacks are see-through greys, which suit any background. */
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
`;var xn={on:["\u2713","in force"],off:["!","not in force"],note:["i","note"]};function wn({actions:n}){let{locked:e,problem:t,limits:s}=n.box.settings;return o(h,{children:[(e||t)&&o("div",{class:"nbs-note-line",children:e||t}),o("div",{class:"nbs-settings",children:[s.map(({name:r,title:i,value:a})=>e?o(h,{children:[o("span",{children:i}),o("span",{class:"nbs-aside",children:a})]}):o(Me,{actions:n,name:r,title:i,value:a,verb:"Set"},r)),!e&&o(ct,{actions:n})]}),o(dt,{actions:n}),o(ft,{actions:n})]})}function ee(n,e,t,s){let{calls:r,settings:i}=n.box,a=t==="network"||i.limits.some(u=>u.name===t),l=r.length&&!a?"Changing it once the cell has ended":"Changing it";return n.act(l,e,{name:t,value:s})}function ct({actions:n}){return o(h,{children:[o(Me,{actions:n,name:"network",title:"Host",verb:"Allow",hint:"example.org"}),o(pt,{actions:n}),o(ut,{actions:n}),o(Me,{actions:n,name:"mounts",title:"Also read",verb:"Add",hint:"A folder's path"})]})}function Me(n){let{actions:e,name:t,title:s,verb:r}=n,[i,a]=k(null),l=i??n.value??"",u=async()=>{await ee(e,"choose",t,l)&&a(null)};return o(h,{children:[o("span",{children:s}),o(V,{name:s,hint:n.hint??n.value,value:l,onInput:a}),o(m,{"aria-label":`${r}: ${s}`,disabled:!l.trim(),onClick:u,children:r})]})}function pt({actions:n}){let{settings:e,project:t,hasProject:s}=n.box,[r,i]=k(""),a=d=>e.folders.find(c=>c.value===d),l=a(r)??a(e.project)??e.folders[0],u=l?.value;return o(h,{children:[o("span",{children:"Folder"}),!u&&o("span",{class:"nbs-aside",children:"None can be given here."}),u&&o(h,{children:[o("select",{"aria-label":"Folder",value:u,onChange:d=>i(d.currentTarget.value),children:e.folders.map(d=>o("option",{value:d.value,children:d.label}))}),o(m,{"aria-label":"Use: Folder",means:u,title:"Give the sandbox a private copy of this folder",onClick:()=>ee(n,"choose","project",u),children:"Use"})]}),o("span",{class:"nbs-caption nbs-dim",children:[r&&u!==e.project&&o("div",{children:["To use: ",l?.label]}),"In use: ",s?t:"none"]})]})}function ut({actions:n}){let{box:e,link:t,act:s}=n,r=t.state?.cells.find(i=>i.id==="");return o(h,{children:[o("span",{children:"Packages"}),o("span",{children:"The repository's"}),o(m,{"aria-label":"Use: Packages",title:"Install the Python and the packages that the notebook's repository asks for",onClick:()=>s("Installing","choose",{name:"requirements",value:""}),children:"Use"}),o("span",{class:"nbs-caption nbs-dim",children:[e.building||e.live&&`In use: ${e.environment||"the default Python"}`,r?.offers.map(({key:i,label:a})=>o(m,{onClick:()=>s("Installing","take_offer",{cell:"",key:i}),children:a},i))]})]})}function dt({actions:n}){let{chosen:e}=n.box.settings;return e.length?o(h,{children:[o("h3",{children:"Remembered for this notebook"}),o("ul",{class:"nbs-list",children:e.map(({name:t,value:s,label:r,note:i})=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[r,o("div",{class:"nbs-warning",children:i})]}),o(m,{"aria-label":`Withdraw ${r}`,means:JSON.stringify(e),onClick:()=>ee(n,"withdraw",t,s),children:"Withdraw"})]},`${t} ${s}`))})]}):null}function ft({actions:{box:n}}){return o(h,{children:[o("h3",{children:"Protections"}),n.live?o("div",{class:"nbs-grid",children:n.protections.map(({kind:e,title:t,detail:s})=>o("div",{class:"nbs-item",children:[o("span",{class:`nbs-mark nbs-${e}`,role:"img","aria-label":xn[e][1],children:xn[e][0]}),o("span",{children:t}),o("span",{class:"nbs-dim",children:s})]}))}):o("div",{class:"nbs-text nbs-dim",children:"They are listed once a cell, or Start, has started it."})]})}function Cn({actions:n}){let{box:e}=n;if(e.project)return e.live?o(bt,{actions:n}):o(me,{actions:n});let[t]=e.settings.folders;return o(E,{children:[o("p",{children:"The sandbox has no project, so it has no changes to your files."}),t&&!e.settings.locked&&o(m,{title:"Give the sandbox a private copy of the notebook's folder",means:t.value,onClick:()=>ee(n,"choose","project",t.value),children:"Use this folder"})]})}function bt({actions:n}){let{value:e,error:t}=$(n,"changes_mark",{},{followsHost:!0});return e||t?o(_t,{actions:n,mark:e}):null}function _t({actions:n,mark:e}){let[t,s]=k(""),{value:r,error:i,refresh:a}=$(n,"changes",{chosen:t},{revision:e});if(U(()=>{t&&r&&!r.changes.some(({key:f})=>f===t)&&s("")},[r]),!r&&!i)return null;if(!r?.total)return o(h,{children:[o(E,{children:[o("p",{children:i||`The sandbox has no changes for ${r?.folder}`}),o(m,{instant:!0,onClick:a,children:"Refresh"})]}),r&&o(kn,{review:r})]});let{chosen:l,digest:u}=r,d=l?"this file":"all",c={means:`${l} ${u}`,disabled:t!==l};return o(h,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-target",children:[S(r.total,"change")," for ",o("span",{class:"nbs-code",children:r.folder}),r.conflicts>0&&o("div",{class:"nbs-bad",children:[S(r.conflicts,"conflict")," with your own edits"]})]}),o(m,{...c,kind:"primary",onClick:()=>n.act("Applying","apply",{chosen:l,digest:u}),children:["Apply ",d]}),o(m,{...c,onClick:()=>n.act("Discarding","discard",{chosen:l,digest:u}),children:["Discard ",d]})]}),o("ul",{class:"nbs-list nbs-short",children:r.changes.map(({key:f,path:b,kind:p,conflict:_,note:x})=>o("li",{children:[o(m,{instant:!0,class:"nbs-entry","aria-pressed":f===l,onClick:()=>s(f===l?"":f),children:[o(N,{text:b}),o("span",{class:_?"nbs-bad":`nbs-kind-${p}`,children:_?"conflict":p})]}),x&&o("div",{class:"nbs-remark nbs-dim",children:x})]},f))}),r.total>r.changes.length&&o("div",{class:"nbs-note-line",children:["The first ",r.changes.length," are listed."]}),o(kn,{review:r}),o("pre",{class:"nbs-diff",children:r.lines.map(([f,b])=>o("div",{class:`nbs-diff-${f}`,children:b}))})]})}function kn({review:{behind:n,totalBehind:e}}){return e?o("details",{class:"nbs-note-line",open:e<=3,children:[o("summary",{children:[S(e,"path stays","paths stay")," in the sandbox"]}),n.map(([t,s])=>o("div",{children:[o("span",{class:"nbs-code",children:t}),": ",s]})),e>n.length&&o("div",{children:["and ",S(e-n.length,"other")]})]}):null}function Tn({actions:n}){let[e,t]=k(""),{value:s,error:r}=$(n,"checkpoints");return o(h,{children:[o("div",{class:"nbs-row nbs-bar",children:[o(V,{name:"Label of a new checkpoint",value:e,onInput:t}),o(m,{title:"Keep the files, env, cwd and variables",onClick:async()=>{await n.act("Saving","save",{label:e})&&t("")},children:"Save"})]}),o("ul",{class:"nbs-list",children:s?.map(a=>o("li",{class:"nbs-tall",children:[o("div",{class:"nbs-place",children:[o(N,{text:a.label}),o("div",{class:"nbs-dim",children:[un(a.created),", ",L(a.size),", ",S(a.variables,"variable")]})]}),o(m,{onClick:()=>n.act("Loading","load",{label:a.label}),children:"Load"})]},a.label))}),(r||s?.length===0)&&o(E,{children:r||"No checkpoints yet."})]})}var Pn=1<<20;function mt(n){return new Promise((e,t)=>{let s=new FileReader;s.onload=()=>e(String(s.result).replace(/^[^,]*,/,"")),s.onerror=()=>t(s.error),s.readAsDataURL(n)})}async function Sn(n,e,t,s){let r=[],i=[],a=!1;s({stop:()=>a=!0});for(let[u,d]of t.entries())try{r.push((await ht(n,e,d,s,()=>a)).text)}catch(c){let f=c instanceof W?"You kept the one that is there.":G(c),b=c instanceof H?t.slice(u):[d];if(i.push(`Not uploaded: ${b.map(p=>p.name).join(", ")}. ${f}`),c instanceof H)break}return{text:[...r.length>1?[`Uploaded ${S(r.length,"file")}.`]:r,...i].join(`
`),warning:i.length>0}}async function ht({request:n},e,t,s,r){let i=await n("begin_upload",{folder:e,name:t.name,size:t.size});try{for(let a=0;a<t.size&&!r();a+=Pn)s({text:`Uploading ${t.name}:`,progress:{done:a,total:t.size}}),await n("add_to_upload",{key:i,data:await mt(t.slice(a,a+Pn))});if(r())throw new H("Stopped.")}catch(a){throw n("end_upload",{key:i,keep:!1}).catch(()=>{}),a}return n("end_upload",{key:i,keep:!0},a=>s({text:`Writing ${t.name}:`,progress:a}))}function En({actions:n}){return n.box.live?o(gt,{actions:n}):o(me,{actions:n})}function gt({actions:n}){let[e,t]=k(""),{value:s,error:r,refresh:i}=$(n,"folder",{path:e},{followsHost:!0}),a=A(null);if(!s)return o(E,{children:r&&o(h,{children:[r," ",o(m,{instant:!0,onClick:()=>t(""),children:"Back"})]})});let{parent:l,entries:u}=s,d=c=>{let f=[...c.files??[]];return c.value="",n.attempt("Uploading",b=>Sn(n,s.path,f,b))};return o(h,{children:[o("div",{class:"nbs-row nbs-bar",children:[o("span",{class:"nbs-place",children:o(N,{text:s.shown})}),o(m,{instant:!0,onClick:i,children:"Refresh"}),o(m,{instant:!0,onClick:()=>a.current?.click(),children:"Upload"}),o("input",{type:"file",multiple:!0,hidden:!0,ref:a,onChange:c=>d(c.currentTarget)})]}),s.total>u.length&&o("div",{class:"nbs-note-line",children:["The first ",u.length.toLocaleString("en")," of ",s.total.toLocaleString("en"),"."]}),o("ul",{class:"nbs-list",children:[l!==null&&o("li",{children:o(m,{instant:!0,class:"nbs-entry","aria-label":"Up",onClick:()=>t(l),children:o(N,{text:"../"})})}),u.map(c=>o("li",{children:[c.folder?o(m,{instant:!0,class:"nbs-entry",onClick:()=>t(c.path),children:o(N,{text:`${c.name}/`})}):o("span",{class:"nbs-entry",children:[o(N,{text:c.name}),o("span",{class:"nbs-dim",children:L(c.size)})]}),o(m,{class:"nbs-icon","aria-label":`Download ${c.name}`,title:"Copy it to the notebook's folder",onClick:()=>n.act(`Downloading ${c.name}`,"download",{path:c.path}),children:o("svg",{viewBox:"0 0 16 16",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",fill:"none",stroke:"currentColor"})})})]},c.path))]}),!s.total&&o(E,{children:"This folder is empty."})]})}function An({actions:n}){let[e,t]=k(0),{jobs:s}=n.box,r=s.find(i=>i.number===e)??s[0];return r?o("div",{class:"nbs-run",children:[o("ul",{class:"nbs-list nbs-short",children:s.map(i=>o("li",{children:o(m,{instant:!0,class:"nbs-entry","aria-pressed":i===r,onClick:()=>t(i.number),children:[o("span",{class:"nbs-line nbs-code",children:[i.number,": ",i.command]}),o("span",{class:i.running?"nbs-on":"nbs-dim",children:i.state})]})},i.number))}),o(vt,{actions:n,job:r},r.number)]}):o(E,{children:"No jobs. A cell with %%sandbox bash --bg starts one."})}function vt({actions:n,job:e}){let{number:t}=e,[s,r]=k(""),{value:i,error:a}=$(n,"job_output",{number:t},{revision:e.size}),l=async()=>{r(""),await n.act("","send_to_job",{number:t,text:s})||r(s)};return o(h,{children:[o("div",{class:"nbs-screen",children:o("div",{children:o("pre",{children:a||i})})}),e.running&&o("div",{class:"nbs-row",children:[o(V,{name:"A line for its input",value:s,onInput:r}),o(m,{instant:!0,onClick:l,children:"Send"}),o(m,{kind:"danger",onClick:()=>n.act("Killing","kill_job",{number:t}),children:"Kill"})]})]})}function Rn({actions:n,hidden:e}){let[t,s]=k(""),[r,i]=k("python"),[a,l]=k(null),u=A(null);return o("div",{class:"nbs-run",hidden:e,ref:u,children:[o("textarea",{class:"nbs-code","aria-label":"Code or a command",placeholder:"Code or a command. Shift-Enter runs it.",spellcheck:!1,value:t,onInput:f=>s(f.currentTarget.value),onKeyDown:f=>{f.key!=="Enter"||!(f.shiftKey||f.ctrlKey||f.metaKey)||(f.preventDefault(),u.current?.querySelector("button")?.click())}}),o("div",{class:"nbs-row",children:[o("select",{"aria-label":"Language",onChange:f=>i(f.currentTarget.value),children:[o("option",{value:"python",children:"Python"}),o("option",{value:"bash",children:"bash"})]}),o(m,{kind:"primary",onClick:async()=>{t.trim()&&(l(null),await n.attempt("",async()=>(l(await n.request("run",{code:t,language:r},l)),null)))},children:"Run"})]}),o("div",{class:"nbs-screen",children:o("div",{children:[o("pre",{children:a?.pieces.map(([f,b])=>o("span",{class:`nbs-${f}`,children:b}))}),a?.image&&o("img",{alt:"Output",src:`data:image/png;base64,${a.image}`})]})})]})}function Ln({actions:n}){let{value:e,error:t}=$(n,"variables"),s=A(null);e&&"rows"in e&&(s.current=e),n.box.live||(s.current=null);let r=s.current;return n.box.live?t||!r?o(E,{children:t||"They are listed when Python is idle."}):o(h,{children:[e!==r&&o("div",{class:"nbs-note-line",children:"Python is busy. These are the last known."}),r.total>r.rows.length&&o("div",{class:"nbs-note-line",children:["The first ",r.rows.length," of ",S(r.total,"variable"),"."]}),o(Z,{columns:{Name:"code",Type:"dim",Value:"code wide"},rows:r.rows,empty:"No variables yet."})]}):o(E,{children:X})}function Bn({actions:n}){let{box:e}=n,t=e.live?[[o("span",{class:"nbs-dim",children:"cwd"}),e.cwd],...e.env]:[];return o(h,{children:[e.resumable&&!e.earlier&&o("div",{class:"nbs-row nbs-bar",children:o(Le,{actions:n})}),o(Z,{columns:{Name:"code",Value:"code wide"},rows:t,empty:X})]})}function $n({actions:{box:n}}){return o(Z,{columns:{Ended:"dim extra",Kind:"dim extra",Code:"code cut",Result:"",Took:"end"},rows:n.history.map(e=>[Ee(e.ended),e.kind,o("span",{title:e.lines.join(`
`),children:e.lines.join(" \u21B5 ")}),o(Re,{good:e.result==="ok",children:e.result}),be(e.elapsed)]),empty:"Nothing has run yet."})}function Mn({actions:{box:n}}){return o(Z,{columns:{Time:"dim extra",Host:"wide",Result:"","Out / in":"end"},rows:n.traffic.map(e=>[Ee(e.time),o(h,{children:[o("div",{class:"nbs-code",children:e.host}),o("div",{class:"nbs-dim",children:e.reason})]}),o(Re,{good:e.allowed,children:e.allowed?"allowed":"blocked"}),e.allowed&&`${L(e.sent)} / ${L(e.received)}`]),empty:n.engineNetwork?"The sandbox is on the engine's own network, whose traffic is not seen here.":"No connection has been asked for."})}var Hn={Settings:wn,Variables:Ln,Files:En,Changes:Cn,Jobs:An,Environment:Bn,History:$n,Network:Mn,Checkpoints:Tn},ne=[...Object.keys(Hn),"Run"];function Nn(n){let{actions:e,tab:t,setTab:s}=n,r=Hn[t],i=A(null);return I(()=>{i.current?.scrollTo(0,0)},[t]),o(h,{children:[o("div",{class:"nbs-tabs",role:"tablist",onKeyDown:l=>{let u=ne.indexOf(t),d={ArrowRight:u+1,ArrowLeft:u-1,Home:0,End:-1}[l.key];if(d===void 0)return;l.preventDefault();let c=(d+ne.length)%ne.length;l.currentTarget.children[c].focus(),s(ne[c]??t)},children:ne.map(l=>o("button",{type:"button",role:"tab","aria-selected":l===t,tabIndex:l===t?0:-1,onClick:()=>s(l),children:l}))}),o("div",{class:"nbs-tab",role:"tabpanel","aria-label":t,tabIndex:0,ref:i,children:[r&&o(r,{actions:e}),o(Rn,{actions:e,hidden:t!=="Run"})]})]})}var yt={connecting:"Connecting to the kernel\u2026",connected:"Waiting for the kernel\u2026",absent:"Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",gone:"The kernel has restarted or can't be reached, so there is no sandbox to show.",mismatch:"The kernel has another version of nb-sandbox than Jupyter. Upgrade both."};function xt({place:n,children:e}){return o("div",{class:`nbs-panel nbs-in-${n} tex2jax_ignore mathjax_ignore`,children:[o("style",{children:vn}),e]})}function On({link:n,place:e,kernel:t}){let[,s]=Y(b=>b+1,0),[r,i]=k("Settings"),a=b=>{n.dropPlainReports(),i(b)};I(()=>n.subscribe(()=>s(void 0)),[n]);let{state:l,presence:u}=n,d=t!==void 0&&(l?l.kernel!==t:u==="absent"),c=d?void 0:l?.sandbox,f=d?"gone":u;return o(xt,{place:e,children:c?o(wt,{link:n,box:c,tab:r,setTab:a},`${l?.kernel} ${c.key}`):o(h,{children:[o(E,{children:[!d&&l?.problem||yt[f],f==="gone"&&e==="output"&&" Run this cell again."]}),n.reports.some(b=>b.text)&&o(Be,{link:n,atRest:""})]})})}function wt(n){let e=cn(n.link,n.box);return o(h,{children:[o(gn,{actions:e}),o(mn,{actions:e,setTab:n.setTab}),o(Nn,{actions:e,tab:n.tab,setTab:n.setTab}),o(hn,{actions:e})]})}function Dn(n,e){let t=Math.random().toString(36).slice(2),s=0,r=new pe(i=>n({...i,turn:s}));return n({opened:t}),r.receive({type:"connected"}),r.watch(!0),Ce(o(On,{link:r,place:"output"}),e),{receive(i){s=i.turn??s,r.receive(i)},close(){r.presence==="connected"&&n({closed:t}),Ce(null,e)}}}var Un=["comm:close","comm_live_update","destroy"];function kt({model:n,el:e}){let t=Dn(r=>n.send(r),e),s=()=>t.receive({type:"gone"});n.on("msg:custom",t.receive);for(let r of Un)n.on(r,s);return()=>{n.off("msg:custom",t.receive);for(let r of Un)n.off(r,s);t.close()}}var ws={render:kt};export{ws as default};
