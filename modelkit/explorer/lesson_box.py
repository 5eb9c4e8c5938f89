"""The lesson that a page's link names."""

from collections.abc import Callable

import streamlit as st

from modelkit.explorer.lessons import Course
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.view import View


def draw(course: Course, view: View, go: Callable[[View], None]) -> None:
    """Its question stays up for as long as the page shows the series and model that it is about."""
    if not view.lesson:
        return
    lesson = course.lessons.get(view.lesson)
    if lesson is None:
        instead = " This is the page's opening view instead." * (set(view.values) == {"lesson"})
        st.warning(literal(course.why_missing(view.lesson) + instead))
    elif type(lesson.view) is not type(view):
        st.warning(literal(f'The lesson "{lesson.title}" is on another page.'))
        st.page_link(
            f"pages/{lesson.view.path}.py",
            label=f"Open it on {lesson.view.title}",
            query_params={"lesson": lesson.name},
        )
    elif lesson.question and lesson.is_about(view):
        with st.container(border=True):
            stop = "." * lesson.title[-1:].isalnum()
            st.markdown(f"**{literal(lesson.title)}{stop}** {lesson.question}")
            if not lesson.describes(view):
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.caption(
                        "The page has moved from the settings that this describes.", width="content"
                    )
                    st.button(
                        "Back to the lesson's settings",
                        on_click=go,
                        args=(lesson.view,),
                        type="tertiary",
                    )
            answer = st.expander("Reveal the answer", type="compact", key=f"answer-{lesson.name}")
            answer.markdown(lesson.answer)
