"""Connecting a language model. Its key is a variable, and its name is a setting."""

from typing import ClassVar

from bot.admin.setup.edit_settings import store_settings, values_of
from bot.channels.base import Finding
from bot.channels.state import delete_facts, read_fact, save_fact
from bot.connections import waiting
from bot.connections.base import Connection, Field
from bot.connections.checkup.models import PAUSED, PROBE, check_models
from bot.core.translatable import Translatable
from bot.llm.choose import DEFAULT_MODEL, choose_model, is_set_up, model_names
from bot.llm.context import TOO_SMALL
from bot.llm.messages import ModelError
from business.businesses import lock_business
from business.errors import UserError

MODEL = "assistant.model"
_KEY, _MODEL = Translatable("API key"), Translatable("Model")
_OUTAGES = {
    "model_down": Translatable("It failed several times in a row within the last hour."),
    "no_credit": Translatable("The account's balance is used up. Add credit on the provider's billing page."),
    "small_context": TOO_SMALL,
    "key_refused": Translatable(
        "The provider refused the key: it is mistyped, expired or deleted. Make a new one, and paste it here."
    ),
}


class ModelConnection(Connection):
    """Its `name` is the provider's, as in the setting."""

    heading = Translatable("Language model")
    usual_model: ClassVar[str] = ""
    has_own_probe = True  # with the tools of the MCP servers, and each call is paid for

    @property
    def is_set_up(self) -> bool:
        return is_set_up(self.variables, f"{self.name}:")

    @property
    def _in_settings(self) -> list[str]:
        """The models of this provider that the settings name."""
        return [
            one for one in model_names(self.business.settings.assistant) if one.startswith(f"{self.name}:")
        ]

    @property
    def _typed_model(self) -> str:
        return f"{self.name}:{self.variables[MODEL].removeprefix(f'{self.name}:')}"

    def value_of(self, field: Field) -> str:
        if field.name != MODEL:
            return super().value_of(field)
        return next(iter(self._in_settings), self.usual_model).partition(":")[2]

    def _refuse_if_paused(self) -> None:
        if self.business.paused_by_operator:
            raise UserError(PAUSED)

    def test(self) -> None:
        self._refuse_if_paused()
        if not (model := choose_model(self.variables, self._typed_model)):
            raise UserError(Translatable("Fill in “{field}”.", field=_KEY))
        try:
            model.complete(PROBE, waiting.TEST_SECONDS + 1)  # so that the page's own limit comes first
        except ModelError as error:
            raise UserError(_OUTAGES["key_refused"] if error.cause == "key" else error.reason) from None

    def start(self) -> None:
        if self._typed_model not in self._in_settings:
            is_second = self._in_settings == [self.business.settings.assistant.second_model]
            self._change_settings({"second_model" if is_second else "model": self._typed_model})
        self._end_outages()

    def stop(self) -> None:
        named = values_of(self.business.settings)["assistant"]
        settings = ("model", "second_model", "verifier_model")
        if ours := [setting for setting in settings if named[setting].startswith(f"{self.name}:")]:
            self._change_settings(dict.fromkeys(ours, ""))

    def _change_settings(self, changes: dict[str, str]) -> None:
        with self.app.transaction() as tx:
            business = lock_business(tx.session, self.business.id)
            values = values_of(business.settings)
            store_settings(tx, business, values | {"assistant": values["assistant"] | changes})
        self.business = business

    def _end_outages(self) -> None:
        with self.app.transaction() as tx:
            business = lock_business(tx.session, self.business.id)
            business.warnings = {
                name: until for name, until in business.warnings.items() if name not in _OUTAGES
            }

    def check(self) -> None:
        self._refuse_if_paused()
        findings = (
            list(check_models(self.app, self.business, only=self._in_settings)) if self._in_settings else []
        )
        save_fact(
            self.app, self.business.id, f"{self.name}:check", findings=[one.stored() for one in findings]
        )
        if findings and all(one.level != "fault" for one in findings):
            self._end_outages()

    def forget(self) -> None:
        delete_facts(self.app, self.business.id, f"{self.name}:check")

    def findings(self) -> list[Finding]:
        if not self.is_set_up:
            reason = self.variables.unreadable(self.fields[0].name)
            return [Finding("fault", reason)] if reason else []
        if not self._in_settings:
            return [
                Finding("warning", Translatable("The settings name another model, so this is not in use."))
            ]
        checked = read_fact(self.app, self.business.id, f"{self.name}:check")
        findings = [Finding.read(one) for one in checked.value["findings"]] if checked else []
        # With another provider's model in the settings too, an outage may be that one's.
        if self._in_settings == model_names(self.business.settings.assistant):
            standing = self.business.warnings_at(self.app.clock())
            findings += [Finding("fault", text) for name, text in _OUTAGES.items() if name in standing]
        findings.sort(key=lambda finding: finding.rank)
        return findings or [Finding("ok", Translatable("It has its key, and has not been tested from here."))]


class AnthropicConnection(ModelConnection):
    name = "anthropic"
    title = "Anthropic"
    summary = Translatable(
        "Optional. With a model, replies read more naturally. The provider charges for use."
    )
    usual_model = DEFAULT_MODEL
    steps = (
        Translatable("Open an account at platform.claude.com, and add some credit."),
        Translatable("Under API keys, make a key, and paste it here."),
    )
    fields = (
        Field("ANTHROPIC_API_KEY", _KEY, example="sk-ant-…", pattern=r"[!-~]+"),
        Field(
            MODEL, _MODEL, example=DEFAULT_MODEL.partition(":")[2], pattern=r"[!-~]{1,200}", is_saved=False
        ),
    )


class OpenAIConnection(ModelConnection):
    name = "openai"
    title = Translatable("OpenAI, or a compatible server")
    summary = Translatable("Also for Gemini, OpenRouter, Ollama and others that speak OpenAI's protocol.")
    steps = (
        Translatable("Make an API key at platform.openai.com, or at your other provider, and paste it here."),
        Translatable("Copy a model's name from the provider's list. It must be able to call tools."),
    )
    fields = (
        Field("OPENAI_API_KEY", _KEY, example="sk-…", pattern=r"[!-~]+", required=False),
        Field(MODEL, _MODEL, example="gpt-6-sol", pattern=r"[!-~]{1,200}", is_saved=False),
        Field(
            "OPENAI_BASE_URL",
            Translatable("Server's address"),
            Translatable("Leave it empty for OpenAI."),
            example="https://openrouter.ai/api/v1",
            pattern=r"https?://[!-~]+",
            required=False,
        ),
    )

    def test(self) -> None:
        name = "OPENAI_BASE_URL"
        if self.variables[name].startswith("http:") and not self.variables.may_be_private(name):
            raise UserError(Translatable("OPENAI_BASE_URL must start with https://, to keep chats private."))
        super().test()
