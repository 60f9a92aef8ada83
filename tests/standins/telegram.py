"""Telegram's Bot API, refusing what the real one refuses."""

import email
import email.policy
import itertools
import json
import re
import time
from urllib.parse import unquote, urlsplit

from tests.standins.messaging import LOST_ANSWER, LOST_REQUEST, Messenger, Seen, utf16_length
from tests.standins.server import HttpResponse, json_response

TOKEN = "7000000001:stand-in-token-of-a-telegram-bot-00"
SECRET = "stand-in-webhook-secret"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Aurora Dental", "username": "aurora_standin_bot"}


class Refusal(Exception):
    def __init__(self, status, description, retry_after=None):
        body = {"ok": False, "error_code": status, "description": description}
        if retry_after:
            body["parameters"] = {"retry_after": retry_after}
        self.response = json_response(body, status)


class TelegramStandin(Messenger):
    """Updates are posted once `point_at` has been called, and otherwise wait for getUpdates.

    `failures` takes (HTTP status, description[, retry_after]), LOST_REQUEST or LOST_ANSWER.
    """

    customer = 5_000_000_001

    def __init__(self, clock=None):
        super().__init__(clock)
        self.secret = SECRET
        self.webhook = {"url": ""}
        self.pending = []
        self.blocked = set()
        self.answered = []  # ids of callback queries
        self.typing = []
        self.commands = {}
        self.files = {}
        self.lost_downloads = 0  # how many of the next ones get a 404
        self._known_chats = set()
        self._ids = itertools.count(1)
        self._polls = 0

    @property
    def environment(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_WEBHOOK_SECRET": SECRET, "TELEGRAM_BASE_URL": self.url}

    # What customers do.

    def say(self, text, who=None, **fields):
        return self.post(self.inbound(text, who, **fields))

    def tap(self, label, who=None):
        message, payload = self.button(label, who)
        return self.post(self.callback(payload, who, int(message.id)))

    def say_rich(self, *blocks, who=None, **fields):
        """A list, a table or pasted formatting, which comes with no text."""
        return self.say("", who, rich_message={"blocks": list(blocks)}, **fields)

    def quote(self, message_id, text, who=None):
        return self.say(text, who, reply_to_message=self._heading(who) | {"message_id": int(message_id)})

    def send_file(self, data, content_type, caption="", who=None, **fields):
        file_id = f"file-{next(self._ids)}"
        self.files[file_id] = data
        file = {"file_id": file_id, "file_unique_id": file_id, "file_size": len(data)}
        if content_type == "image/jpeg":
            thumbnail = {"file_id": "thumbnail", "file_unique_id": "thumbnail", "width": 90, "height": 60}
            fields["photo"] = [thumbnail, file | {"width": 1280, "height": 853}]
        elif content_type == "audio/ogg":
            fields["voice"] = file | {"mime_type": content_type, "duration": 3}
        else:
            fields["document"] = file | {"mime_type": content_type, "file_name": "scan.pdf"}
        return self.say("", who, **fields, **({"caption": caption} if caption else {}))

    def edit(self, update, text):
        edited = update["message"] | {"text": text, "edit_date": int(self.clock().timestamp())}
        return self.post(self.update(edited_message=edited))

    def block(self, who=None, blocked=True):
        who = who or self.customer
        (self.blocked.add if blocked else self.blocked.discard)(str(who))
        old, new = ("member", "kicked") if blocked else ("kicked", "member")
        members = {
            "old_chat_member": {"user": BOT, "status": old},
            "new_chat_member": {"user": BOT, "status": new},
        }
        return self.post(self.update(my_chat_member=self._heading(who) | members))

    def inbound(self, text, who=None, **fields):
        """Telegram takes a customer's message. Returns the update, without posting it."""
        message = self._heading(who) | {"message_id": next(self._ids)} | ({"text": text} if text else {})
        return self.update(message=message | fields)

    def callback(self, data, who=None, message_id=1):
        heading = self._heading(who)
        query = {"id": str(next(self._ids)), "from": heading["from"], "chat_instance": "1", "data": data}
        return self.update(
            callback_query=query | {"message": heading | {"from": BOT, "message_id": message_id}}
        )

    def update(self, **content):
        return {"update_id": 810_000 + next(self._ids), **content}

    def post(self, update, **headers):
        if self.target is None:
            with self.lock:
                self.pending.append(update)
            return None
        signed = {"X-Telegram-Bot-Api-Secret-Token": self.secret, "Content-Type": "application/json"}
        body = update if isinstance(update, bytes) else json.dumps(update).encode()
        return self.call_app("POST", f"/webhooks/telegram/{self.slug}", body, signed | headers)

    def _heading(self, who):
        person = {"id": int(who or self.customer), "first_name": "Sam", "last_name": "Rivera"}
        self._known_chats.add(str(person["id"]))
        sender = person | {"is_bot": False, "language_code": "en"}
        return {"from": sender, "chat": person | {"type": "private"}, "date": int(self.clock().timestamp())}

    # The API.

    def handle(self, request):
        found = re.fullmatch(r"(/file)?/bot([^/]+)/(.+)", unquote(request.path))
        try:
            if not found or found[2] != TOKEN:
                raise Refusal(401, "Unauthorized")
            if found[1] and self.lost_downloads:
                self.lost_downloads -= 1
                raise Refusal(404, "Not Found")
            if found[1]:
                return HttpResponse(
                    200, self.files[found[3].removeprefix("files/")], "application/octet-stream"
                )
            if not (method := getattr(self, f"_api_{found[3]}", None)):
                raise Refusal(404, "Not Found")
            result = method(_fields(request))
        except Refusal as refusal:
            return refusal.response
        return None if result is None else json_response({"ok": True, "result": result})

    def _api_getMe(self, _):
        return BOT

    def _api_sendMessage(self, fields):
        text = fields.get("text", "").strip()
        if "parse_mode" in fields:
            raise Refusal(400, "Bad Request: can't parse entities (this stand-in takes only plain text)")
        if not text:
            raise Refusal(400, "Bad Request: message text is empty")
        if utf16_length(text) > 4096:
            raise Refusal(400, "Bad Request: message is too long")
        rows = json.loads(fields.get("reply_markup", "{}")).get("inline_keyboard", [])
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        if not all(label and 0 < len(data.encode()) <= 64 for label, data in buttons.items()):
            raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        return self._send(fields, text, buttons=buttons)

    def _api_sendPhoto(self, fields):
        if not fields["photo"].startswith((b"\xff\xd8", b"\x89PNG")):
            raise Refusal(400, "Bad Request: IMAGE_PROCESS_FAILED")
        return self._send(fields, fields.get("caption", ""), files=[fields["photo"]])

    def _api_sendDocument(self, fields):
        return self._send(fields, fields.get("caption", ""), files=[fields["document"]])

    def _send(self, fields, text, **content):
        with self.lock:
            failure = self.failures.popleft() if self.failures else None
            if failure == LOST_REQUEST:
                return None
            if failure and failure != LOST_ANSWER:
                raise Refusal(*failure)
            chat_id, message_id = self._reachable(fields), next(self._ids)
            self.seen.append(Seen(str(message_id), chat_id, text, **content))
        sent = self._heading(chat_id) | {"from": BOT, "message_id": message_id, "text": text}
        return None if failure else sent

    def _reachable(self, fields):
        if fields["chat_id"] not in self._known_chats:
            raise Refusal(400, "Bad Request: chat not found")
        if fields["chat_id"] in self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        return fields["chat_id"]

    def _api_sendChatAction(self, fields):
        self.typing.append(self._reachable(fields))
        return True

    def _api_answerCallbackQuery(self, fields):
        if fields["callback_query_id"] in self.answered:
            raise Refusal(
                400, "Bad Request: query is too old and response timeout expired or query ID is invalid"
            )
        self.answered.append(fields["callback_query_id"])
        return True

    def _api_getFile(self, fields):
        if (file_id := fields["file_id"]) not in self.files:
            raise Refusal(400, "Bad Request: invalid file_id")
        if len(self.files[file_id]) > 20 * 2**20:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"files/{file_id}"}

    def _api_setWebhook(self, fields):
        address = urlsplit(fields["url"])
        if address.scheme != "https":
            raise Refusal(400, "Bad Request: bad webhook: An HTTPS URL must be provided for webhook")
        if address.port not in (None, 443, 80, 88, 8443):
            raise Refusal(
                400, "Bad Request: bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443"
            )
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", fields.get("secret_token", "")):
            raise Refusal(400, "Bad Request: secret token contains unallowed characters")
        self.webhook, self.secret = {"url": fields["url"]}, fields.get("secret_token", "")
        return True

    def _api_deleteWebhook(self, _):
        self.webhook = {"url": ""}
        return True

    def _api_getWebhookInfo(self, _):
        return {"has_custom_certificate": False, "pending_update_count": len(self.pending)} | self.webhook

    def _api_setMyCommands(self, fields):
        self.commands[fields.get("language_code", "")] = json.loads(fields["commands"])
        return True

    def _api_getUpdates(self, fields):
        if self.webhook["url"]:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        with self.lock:
            self._polls = mine = self._polls + 1
            self.pending = [
                each for each in self.pending if each["update_id"] >= int(fields.get("offset", 0))
            ]
        deadline = time.monotonic() + int(fields.get("timeout", 0))
        while not self.pending and time.monotonic() < deadline and not self.closing.wait(0.02):
            if self._polls != mine:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self.pending[: int(fields.get("limit", 100))]


def _fields(request):
    content_type = request.headers.get("Content-Type", "")
    if not content_type.startswith("multipart/"):
        return request.form()
    heading = f"Content-Type: {content_type}\r\n\r\n".encode()
    fields = {}
    for part in email.message_from_bytes(heading + request.body, policy=email.policy.HTTP).iter_parts():
        value = part.get_payload(decode=True)
        fields[part.get_param("name", header="Content-Disposition")] = (
            value if part.get_filename() else value.decode()
        )
    return fields
