"""The render stage: stores a submitted file's clean copy and text, and unpacks any files that are inside it."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from awbflow.domain.containers import Skip, Skipped
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.domain.priorities import LONG_FILE_PAGES, Priority
from awbflow.infra.disk import scratch_file
from awbflow.infra.messages.events import OcrDone, Rendered, Submitted
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.submissions import store as submissions
from awbflow.submissions.derivatives import CONVERTED, UNLOCKED, Derivatives
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_render.containers.members import expand
from awbflow_render.containers.unpacker import Unpacker
from awbflow_render.office.resume import resume_cases
from awbflow_render.office.stored import InStore
from awbflow_render.renderer import Renderer

_LOOK_FOR_LIBREOFFICE_SECONDS = 10


def stage(settings: Settings) -> Stage:
    ending = ExitStack()
    renderer = ending.enter_context(closing(Renderer(settings.limits)))
    unpacker = ending.enter_context(closing(Unpacker(settings.limits)))
    handle, tick = partial(render, renderer, unpacker), partial(resume_cases, renderer.converter)
    return Stage(
        "render", (Submitted,), handle, tick=tick, tick_seconds=_LOOK_FOR_LIBREOFFICE_SECONDS, close=ending.close
    )


def render(renderer: Renderer, unpacker: Unpacker, event: Submitted, work: UnitOfWork) -> None:
    derivatives = Derivatives(work.ports, work.site, event.sha256)
    try:
        _render(renderer, unpacker, event, derivatives, work)
    except BadDocument as refused:
        unlocked = derivatives.key(UNLOCKED)
        if refused.reason is not Reason.PASSWORD_PROTECTED or not work.ports.objects.exists(unlocked):
            raise
        _render(renderer, unpacker, replace(event, original=unlocked), derivatives, work)


def _render(
    renderer: Renderer, unpacker: Unpacker, event: Submitted, derivatives: Derivatives, work: UnitOfWork
) -> None:
    clean_key, text_key = (derivatives.key(f"render-{renderer.version}.{suffix}") for suffix in ("pdf", "json"))
    text = derivatives.find_reading(text_key)
    metrics.CACHE.labels("render", "hit" if text else "miss").inc()
    if text is None or not work.ports.objects.exists(clean_key):
        with work.ports.objects.open(event.original) as original, scratch_file() as clean:
            if (text := renderer.render_if_document(original, clean, InStore(work.ports.objects, derivatives))) is None:
                if work.replay_id is not None:  # a replay makes no submissions
                    raise BadDocument(Reason.NOT_A_DOCUMENT)
                expand(unpacker, event.submission_id, original, work)
                return
            derivatives.store({clean_key: clean, text_key: text})
    # Where names are trusted, match asks for the scans to be read only if the name does not settle it.
    submission, policy = work.submission_and_policy(event.submission_id)
    is_left_unread = policy.numbers.trust_names or submission.context.is_mail_text
    ocr_pages = () if is_left_unread else tuple(page.page for page in text.pages if page.needs_ocr)
    if text.has_attachments and event.original and work.replay_id is None:
        converted = derivatives.key(CONVERTED)  # an Office file's comments may need sheets of their own
        with work.ports.objects.open(converted if work.ports.objects.exists(converted) else event.original) as pdf:
            expand(unpacker, event.submission_id, pdf, work, is_carrier=True)
    if text.skipped and work.replay_id is None:
        submissions.add_skipped(work.db, event.submission_id, [Skipped(name, Skip(why)) for name, why in text.skipped])
    if ocr_pages and work.replay_id is None:
        submissions.set_clean(work.db, event.submission_id, clean_key, len(text.pages))
    if len(ocr_pages) > LONG_FILE_PAGES:
        work.priority = Priority.BULK
    read = event.submission_id, event.sha256, clean_key, (text_key,)
    work.emit(Rendered(*read, ocr_pages) if ocr_pages else OcrDone(*read))  # so that text never queues behind scans
