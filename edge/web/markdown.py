"""What people write in Myelin, as HTML that can do nothing but be read.

Once the page is drawn, `live_links` resolves its marks of citations for the reader, and `fences`
colours its code.
"""

import re
from collections import Counter

import nh3
from markupsafe import Markup

from domain.markdown import to_html
from domain.references.marking import mark_html, mark_text

_cleaner = nh3.Cleaner(
    # People's tags are text, so the only class is the one that names a fence's language.
    attributes=nh3.ALLOWED_ATTRIBUTES | {"code": {"class"}},
    # These scroll sideways, which a keyboard can only do to what takes its focus.
    set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
    link_rel="nofollow noopener noreferrer",
    url_schemes=nh3.ALLOWED_URL_SCHEMES | {"myelin"},
)

_TASK = re.compile(r"<li>(\s*(?:<p>)?)\[([ xX])\](?: |(?=</))")


def with_tasks(html: str) -> str:
    """For HTML that has been cleaned. The boxes are pictures, so no form takes them for fields."""

    def box(task: re.Match[str]) -> str:
        state, label = ("open", "To do") if task[2] == " " else ("done", "Done")
        picture = f'<span class="task-box {state}" role="img" aria-label="{label}"></span>'
        return f'<li class="task">{task[1]}{picture}'

    return _TASK.sub(box, html)


def heading_name(heading: str, seen: Counter[str]) -> str:
    """As other forges name them, since that is what people link to."""
    slug = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
    seen[slug] += 1
    return f"{slug}-{seen[slug] - 1}" if seen[slug] > 1 else slug


def render_markdown(text: str, repo: str = "") -> Markup:
    return Markup(mark_html(with_tasks(_cleaner.clean(to_html(text))), repo))


def render_plain(text: str, repo: str = "") -> Markup:
    return Markup(mark_text(text, repo))
