"""The Graph API's side of the stand-in: tokens, the number, its webhook, templates and media."""

import hmac
import re
import uuid
from email import message_from_bytes, policy
from urllib.parse import urlencode, urlsplit

from tests.standins.messaging import Messenger
from tests.standins.server import HttpResponse, json_response

ACCESS_TOKEN = "EAAstandinaccesstoken0123456789"
APP_SECRET = "0123456789abcdef" * 2
VERIFY_TOKEN = "stand-in-verify-token"
APP_ID, WABA_ID, NUMBER_ID = "500100200300400", "102030405060708", "908070605040302"
NUMBER = "+1 555-010-0300"
OBJECT = "whatsapp_business_account"
UPLOADS = (
    r"image/(jpeg|png)|video/mp4|audio/(aac|amr|mp4|mpeg|ogg)|text/plain|application/(pdf|msword|vnd\..+)"
)


def sign(data, secret=APP_SECRET):
    return hmac.new(secret.encode(), data, "sha256").hexdigest()


def new_id():
    return str(uuid.uuid4().int)[:16]


class Refusal(Exception):
    def __init__(self, status, code, message="Refused", **more):
        error = {"message": message, "type": "OAuthException", "code": code, "fbtrace_id": "AbCd"}
        self.response = json_response({"error": error | more}, status)


def require(condition, what, code=100):
    if not condition:
        raise Refusal(400, code, f"Invalid parameter: {what}")


class Graph(Messenger):
    def __init__(self, clock=None):
        super().__init__(clock)
        self.token = ACCESS_TOKEN  # the one that works; change it, and ours has expired
        self.status, self.pin, self.is_on_biz_app = "CONNECTED", None, False
        self.subscribed_apps = ["2202427980234937"]  # Meta's own, which a new account has
        self.app_webhook, self.fields, self.number_webhook = "", [], ""
        self.numbers = ["1", NUMBER_ID]
        self.templates = {}
        self.media = {}  # by id: the answers for its address, the last of which repeats
        self.media_origin = None  # where the files' addresses point, if not here

    def review_templates(self, status="approved", reason="NONE", only=""):
        for name, template in self.templates.items():
            if only in name:
                template |= {"status": status.upper(), "rejected_reason": reason}

    def recategorise(self, only, category="MARKETING"):
        for name, template in self.templates.items():
            if only in name:
                template["category"] = category

    def store_media(self, data, content_type):
        self.media[media_id := new_id()] = [HttpResponse(200, data, content_type)]
        return media_id

    def handle(self, request):
        try:
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            is_the_app_s = request.path.endswith(f"/{APP_ID}/subscriptions")
            if token != (f"{APP_ID}|{APP_SECRET}" if is_the_app_s else self.token):
                raise Refusal(401, 190, f"Error validating access token {token}", error_subcode=463)
            if request.query.get("appsecret_proof", sign(token.encode())) != sign(token.encode()):
                raise Refusal(400, 100, "Invalid appsecret_proof provided in the API argument")
            if request.path == "/whatsapp_business/attachments/":
                answers = self.media[request.query["mid"]]
                return answers.pop(0) if len(answers) > 1 else answers[0]
            require(path := re.fullmatch(r"/v\d\d\.0/(.+)", request.path), "version", 2500)
            return self._route(f"{request.method} {path[1]}", request)
        except Refusal as refusal:
            return refusal.response

    def _route(self, call, request):
        routes = {
            "GET app": lambda _: {"id": APP_ID, "name": "Front desk"},
            f"GET {APP_ID}/subscriptions": self._subscriptions,
            f"POST {APP_ID}/subscriptions": self._subscribe,
            f"GET {NUMBER_ID}": self._number,
            f"POST {NUMBER_ID}": self._override,
            f"POST {NUMBER_ID}/register": self._register,
            f"POST {NUMBER_ID}/media": self._upload,
            f"GET {WABA_ID}/phone_numbers": lambda _: {"data": [{"id": each} for each in self.numbers]},
            f"GET {WABA_ID}/subscribed_apps": self._apps,
            f"POST {WABA_ID}/subscribed_apps": self._attach,
            f"DELETE {WABA_ID}/subscribed_apps": lambda _: self.subscribed_apps.remove(APP_ID),
            f"GET {WABA_ID}/message_templates": self._list_templates,
            f"POST {WABA_ID}/message_templates": self._create_template,
        }
        if call in routes:
            return json_response(routes[call](request) or {"success": True})
        if answers := self.media.get(media_id := call.removeprefix("GET ")):
            url = f"{self.media_origin or self.url}/whatsapp_business/attachments/?mid={media_id}"
            file = {"mime_type": answers[-1].content_type, "file_size": len(answers[-1].body)}
            return json_response({"id": media_id, "url": url} | file)
        raise Refusal(400, 100, "Object does not exist, or cannot be loaded", error_subcode=33)

    def _number(self, request):
        hooks = {"application": self.app_webhook, "phone_number": self.number_webhook}
        known = {"display_phone_number": NUMBER, "status": self.status, "is_on_biz_app": self.is_on_biz_app}
        known["webhook_configuration"] = {name: url for name, url in hooks.items() if url}
        wanted = request.query.get("fields", "display_phone_number").split(",")
        require(set(wanted) <= set(known), "a field that does not exist")
        return {"id": NUMBER_ID} | {name: known[name] for name in wanted}

    def _register(self, request):
        body = request.json()
        require(body["messaging_product"] == "whatsapp" and re.fullmatch(r"\d{6}", body["pin"]), "pin")
        require(self.pin in (None, body["pin"]), "pin", 133005)
        self.status, self.pin = "CONNECTED", body["pin"]

    def _apps(self, _request):
        return {"data": [{"whatsapp_business_api_data": {"id": each}} for each in self.subscribed_apps]}

    def _attach(self, _request):
        self.subscribed_apps = [*{*self.subscribed_apps, APP_ID}]

    def _subscriptions(self, _request):
        hook = {"object": OBJECT, "callback_url": self.app_webhook, "active": True}
        return {
            "data": [hook | {"fields": [{"name": each} for each in self.fields]}] if self.app_webhook else []
        }

    def _subscribe(self, request):
        form = request.query | request.form()
        require(form["object"] == OBJECT, "object")
        self._verify(form["callback_url"], form["verify_token"])
        self.app_webhook, self.fields = form["callback_url"], form["fields"].split(",")

    def _override(self, request):
        hook = request.json()["webhook_configuration"]
        require(APP_ID in self.subscribed_apps and "messages" in self.fields, "the app is not subscribed")
        if hook["override_callback_uri"]:
            self._verify(hook["override_callback_uri"], hook["verify_token"])
        self.number_webhook = hook["override_callback_uri"]

    def _verify(self, url, token):
        """It calls the app that it points at, whatever host the address names."""
        query = urlencode({"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "1158201444"})
        answer = self.target and self.call_app("GET", f"{urlsplit(url).path}?{query}")
        require(answer and (answer.status_code, answer.text) == (200, "1158201444"), "verification", 2200)

    def _upload(self, request):
        head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        require(form["messaging_product"].get_payload() == "whatsapp", "messaging_product")
        require(re.fullmatch(UPLOADS, content_type := form["file"].get_content_type()), "file type")
        return {"id": self.store_media(form["file"].get_payload(decode=True), content_type)}

    def _list_templates(self, request):
        start, size = int(request.query.get("after", 0)), min(int(request.query.get("limit", 25)), 25)
        listed = [*self.templates.values()]
        paging = {"cursors": {"after": str(start + size)}}
        more = {"next": f"{self.url}{request.path}?after={start + size}"} if listed[start + size :] else {}
        return {"data": listed[start : start + size], "paging": paging | more}

    def _create_template(self, request):
        template = request.json()
        body, *others = template["components"]
        require(re.fullmatch(r"[a-z0-9_]{1,512}", template["name"]), "name")
        require(template["name"] not in self.templates, "content in this language already exists")
        require(template["language"] in ("en", "es", "fr", "de", "pt_BR", "pt_PT"), "language")
        require(template["category"] in ("UTILITY", "MARKETING"), "category")
        require(body["type"] == "BODY" and len(body["text"]) <= 1024, "body")
        slots, (examples,) = re.findall(r"\{\{(\d+)\}\}", body["text"]), body["example"]["body_text"]
        require(slots == [str(n + 1) for n in range(len(examples))] and all(examples), "examples")
        require(not re.search(r"^\W*\{\{|\}\}\W*$|\}\}\s*\{\{", body["text"]), "a variable's place")
        for button in (each for other in others for each in other["buttons"]):
            require(button["type"] == "QUICK_REPLY" and 0 < len(button["text"]) <= 25, "button")
        template |= {"id": new_id(), "status": "PENDING", "rejected_reason": "NONE"}
        self.templates[template["name"]] = template
        return {name: template[name] for name in ("id", "status", "category")}
