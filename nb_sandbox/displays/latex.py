"""Maths that only draws.

One MathJax serves the whole page. Some of its commands set styles, classes and links (\\style,
\\bbox, \\href, \\unicode), load code (\\require) or outlive their formula (\\def, \\label), and
each release adds more. So the commands are allow-listed, and maths with any other is not typeset.
"""

import re

from .omissions import Refused

MAX_LENGTH = 500_000

_LETTERS = """
alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu
xi omicron pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega digamma Gamma
Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega varGamma varDelta varTheta varLambda varXi
varPi varSigma varUpsilon varPhi varPsi varOmega aleph beth gimel daleth hbar hslash imath jmath ell
wp Re Im partial nabla infty eth mho Bbbk
"""
_SYMBOLS = """
emptyset varnothing forall exists nexists neg lnot top bot angle measuredangle triangle triangledown
square blacksquare Box Diamond lozenge blacktriangle bigstar checkmark prime backprime surd flat
natural sharp clubsuit diamondsuit heartsuit spadesuit complement backslash S P yen degree celsius
ohm micro dots ldots cdots vdots ddots dotsb dotsc dotsi dotsm dotso therefore because colon cdotp
ldotp LaTeX TeX textbackslash textasciitilde textasciicircum textunderscore textdegree textdollar
"""
_OPERATORS = """
pm mp times div cdot ast star circ bullet oplus ominus otimes oslash odot cap cup uplus sqcap sqcup
vee wedge lor land setminus smallsetminus wr diamond dagger ddagger amalg bigcirc veebar barwedge
ltimes rtimes boxplus boxminus boxtimes boxdot circledast intercal triangleleft triangleright
bigtriangleup bigtriangledown sum prod coprod int iint iiint iiiint idotsint oint bigcap bigcup
bigsqcup bigvee bigwedge bigodot bigoplus bigotimes biguplus limits nolimits arccos arcsin arctan
arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max min Pr sec
sin sinh sup tan tanh injlim projlim mod bmod pmod pod operatorname
"""
_RELATIONS = """
le leq ge geq ne neq lt gt leqq geqq leqslant geqslant nleq ngeq nless ngtr ll gg lll ggg lesssim
gtrsim lessgtr equiv sim nsim simeq approx approxeq cong ncong asymp doteq triangleq coloneqq
eqqcolon propto prec succ preceq succeq subset supset subseteq supseteq subsetneq supsetneq
nsubseteq nsupseteq sqsubset sqsupset sqsubseteq sqsupseteq in ni notin not mid nmid parallel
nparallel perp models vdash dashv vDash Vdash nvdash smile frown bowtie lhd rhd unlhd unrhd to gets
leftarrow rightarrow leftrightarrow Leftarrow Rightarrow Leftrightarrow longleftarrow longrightarrow
longleftrightarrow Longleftarrow Longrightarrow Longleftrightarrow uparrow downarrow updownarrow
Uparrow Downarrow Updownarrow nearrow searrow swarrow nwarrow mapsto longmapsto hookleftarrow
hookrightarrow leftharpoonup leftharpoondown rightharpoonup rightharpoondown rightleftharpoons
rightleftarrows leftrightarrows rightrightarrows twoheadrightarrow rightsquigarrow leadsto
nrightarrow nleftarrow nRightarrow nLeftarrow nLeftrightarrow iff implies impliedby xleftarrow
xrightarrow
"""
_LAYOUT = """
left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm langle
rangle lceil rceil lfloor rfloor lbrace rbrace lbrack rbrack vert Vert lvert rvert lVert rVert bra
ket braket frac dfrac tfrac cfrac binom dbinom tbinom over atop choose sqrt hat widehat tilde
widetilde bar vec dot ddot dddot ddddot acute grave breve check mathring overline underline
overbrace underbrace overleftarrow overrightarrow overleftrightarrow overset underset stackrel
substack sideset boxed fbox root of nobreak quad qquad space enspace thinspace hspace phantom
hphantom vphantom strut mathstrut newline cr hline hdashline tag notag nonumber displaystyle
textstyle scriptstyle scriptscriptstyle mathop mathbin mathrel mathord mathopen mathclose mathpunct
"""
_FONTS = """
mathrm mathbf mathit mathsf mathtt mathcal mathscr mathfrak mathbb mathnormal boldsymbol bm pmb Bbb
rm bf it sf tt cal text textrm textbf textit textsf texttt textnormal emph mbox hbox tiny scriptsize
small normalsize large Large LARGE huge Huge
"""
_COMMANDS = frozenset(f"{_LETTERS}{_SYMBOLS}{_OPERATORS}{_RELATIONS}{_LAYOUT}{_FONTS}".split())

_ENVIRONMENT = (
    r"(?:(?:align|eqnarray|equation|gather|multline)\*?|aligned|gathered|split|[dr]?cases"
    r"|(?:[pbBvV]|small)?matrix)"
)
_COLOR = re.compile(r"\{(?:[A-Za-z]{1,30}|#[0-9A-Fa-f]{3,8})\}")
# Commands that are allowed only with a plain argument. A colour or an option reaches a style
# attribute, and an array's preamble can paste TeX into its cells.
_ARGUMENTS = {
    "color": _COLOR,
    "textcolor": _COLOR,
    "cancel": re.compile(r"\{"),
    "begin": re.compile(rf" ?\{{(?:{_ENVIRONMENT}\}}|(?:sub)?array\}} ?\{{[lcr|: ]*\}})"),
    "end": re.compile(rf" ?\{{(?:{_ENVIRONMENT}|(?:sub)?array)\}}"),
}

_COMMAND = re.compile(r"\\([A-Za-z]+)")
_OPENER = re.compile(r"\\(?:[(\[]|begin|(?:eq)?ref\s*\{)")


def may_be_typeset(text: str) -> bool:
    """Whether MathJax might find maths in a run of text."""
    return text.count("$") > 1 or _OPENER.search(text) is not None


def clean(source: str) -> str:
    """Return text in which every command is allowed, wherever its maths turns out to start."""
    if len(source) > MAX_LENGTH:
        raise Refused(f"the typesetting of LaTeX of over {MAX_LENGTH:,} characters")
    # `\\x` is a line break and a letter, or a command if read from one character later.
    source = re.sub(r"(\\\\)([A-Za-z]?)", lambda m: f"{m[1]} {m[2]}" if m[2] else m[1], source)
    for command in _COMMAND.finditer(source):
        name = command[1]
        argument = _ARGUMENTS.get(name)
        if not (argument.match(source, command.end()) if argument else name in _COMMANDS):
            raise Refused(f"the typesetting of LaTeX that uses \\{name[:30]}")
    return source


def clean_document(source: str) -> str:
    """`clean` for text/latex, which other programs read as HTML, Markdown or real TeX.

    A space, which maths ignores, breaks up a tag, an image, or TeX's `^^5c` for a backslash.
    """
    return re.sub(r"<(?=[A-Za-z/!?])|!(?=\[)|\^(?=\^)", r"\g<0> ", clean(source))
