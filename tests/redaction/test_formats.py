"""Secrets that only their format gives away: Kubernetes Secrets, cookie jars and password hashes."""

import json
import random

import pytest

from crossagent.model.attachments import Selection
from tests.redaction.forms import ALPHANUMERIC

MASK = "[REDACTED:kubernetes-secret]"
SECRET = {"apiVersion": "v1", "data": {"url": "§", "b": "§"}, "kind": "Secret", "metadata": {"name": "db"}}
CONFIG_MAP = {"data": {"mode": "fast"}, "kind": "ConfigMap"}
MANIFESTS = {
    "plain": "kind: Secret\nmetadata:\n  name: db\ndata:\n  url: § # old\n  tls.crt: '§'\ntype: Opaque\n",
    "kind last": 'stringData:\n  a: "§"\n\n# why\n  b: §\nmetadata:\n  name: db\nkind: "Secret"\n',
    "block scalars": "kind: Secret\nstringData:\n  a.ini: |-\n    §\n\n    §\n  b: >\n    §\ntype: Opaque\n",
    "documents": "kind: ConfigMap\ndata:\n  a: b\n---\ndata:\n  a: §\nkind: Secret\n---\ndata:\n  a: b\n",
    "list": "kind: List\nitems:\n- data:\n    a: b\n- data:\n    a: §\n  kind: Secret\n- data:\n    a: b\n"
    "- kind: Secret\n  data:\n    a: §\n",
    "secret list": "items:\n- data:\n    a: §\nkind: SecretList\n",
    "flow": 'kind: Secret\ndata: {a: §, b: "§"}\n---\n{kind: Secret, stringData: {a: §}}\n',
    "template": "kind: Secret\ndata:\n{{- if .on }}\n  a: {{ .a | b64enc }}\n  b: §\n  c: ${C}\n{{- end }}\n",
    "heredoc": "kubectl apply -f - <<EOF\nkind: Secret\ndata:\n  a: §\nEOF\n",
    "json": json.dumps(SECRET, indent=2, ensure_ascii=False),
    "json list": json.dumps({"items": [CONFIG_MAP, SECRET, CONFIG_MAP], "kind": "List"}, ensure_ascii=False),
    "json secret list": '{"kind": "SecretList", "items": [{"data": {"a": "§"}}, {"data": {"a": "§"}}]}',
    "json cut short": '{"kind": "Secret", "data": {"a": "§",',
    "last applied": json.dumps({"copy": json.dumps(SECRET, ensure_ascii=False)}, ensure_ascii=False),
    "code": "body = {'kind': 'Secret', 'data': {'a': '§', 'b': encode(value)}}\n",
    "byte order mark": "\ufeffkind: Secret\ndata:\n  a: §\n",
    "commented entry": "kind: Secret\ndata:\n  # a: §\n  # Note: this one is new\n  b: §\n",
    "quoted diff": " kind: Secret\n data:\n-  a: §\n+  a: §\n   b: §\n",
    "quoted removal": "-kind: Secret\n-data:\n-  a: §\n",
    "wide list": "items:\n-   data:\n        a: b\n-   data:\n        a: §\n    kind: Secret\n",
    "code with kind last": 'body = {\n  "data": {\n    "a": encode(a),\n    "b": "§"\n  },\n'
    '  "kind": "Secret"\n}\n',
    "reference": "kind: Gateway\nrefs:\n- kind: Secret\n  name: tls\ndata:\n  a: b\n",
    "terraform": 'resource "kubernetes_secret" "db" {\n  metadata {\n    name = "db"\n  }\n  data = {\n'
    '    url = "§" # old\n    "tls.crt" : "§"\n    # was = "§"\n  }\n  type = "Opaque"\n}\n'
    'resource "kubernetes_config_map" "db" {\n  data = {\n    mode = "fast"\n  }\n}\n',
    "terraform lookups": 'resource "kubernetes_secret_v1" "db" {\n  data = {\n    a = var.a["one"]\n'
    '    b = file("b.txt")\n    c = "${file("${path.module}/c.txt")}"\n'
    '    d = var.env == "prod" ? "§" : "§"\n  }\n'
    '  binary_data = { e = base64encode("§") }\n}\n',
    "terraform calls": 'resource "kubernetes_secret" "db" {\n  data = merge(local.all, { a = "§" }, {\n'
    '    b = jsonencode({ hosts = { "main" = "§" } })\n  })\n  metadata {\n    name = "db"\n  }\n}\n',
    "terraform heredoc": 'resource "kubernetes_secret" "db" {\n  data = {\n    a = <<-EOT\n      §\n'
    '      ${var.b}\n    EOT\n    b = "§"\n  }\n  type = "Opaque"\n}\n',
    "terraform manifest": 'resource "kubernetes_manifest" "db" {\n  manifest = {\n'
    '    "data" = { "a" = "§" }\n'
    '    "kind" = "Secret"\n  }\n}\nresource "kubernetes_manifest" "map" {\n  manifest = {\n'
    '    kind = "ConfigMap"\n    data = { a = "b" }\n  }\n}\n',
    "terraform cut short": 'resource "kubernetes_secret" "db" {\n  data = {\n    a = "§"\n'
    '@@ -9 +9 @@\n a = "b"\n',
    "kustomize": "secretGenerator:\n- name: db\n  literals:\n  - url=§ # old\n  - 'b=§'\n  - c=\"§\"\n"
    "  # - d=§\n  - e=${E}\n  files:\n  - f=f.txt\n- literals:\n    - a=§\n  name: other\n"
    "configMapGenerator:\n- name: db\n  literals:\n  - mode=fast\n",
    "kustomize flow": 'secretGenerator:\n- literals: [a=§, "b=§"]\n- literals: [\n    a=§,\n    b=§]\n',
    "kustomize block": "secretGenerator:\n- literals:\n  - |\n    a=§\n    §\n  - b=§\n  type: Opaque\n",
    "kubectl": "kubectl create secret generic db --from-literal=url=§ --from-literal b='§' \\\n"
    '  --from-literal=c="§" --from-file=d=d.txt -n shop\n'
    "kubectl create configmap db --from-literal=mode=fast\n",
    "kubectl lookups": 'oc create secret generic --from-literal=a=$A --from-literal=b="$(cat "b c")" \\\n'
    "  --from-literal=c=${{ secrets.C }} --from-literal=d=<value> --from-literal=e=$1 "
    "--from-literal=f=§; ls\n",
    "kubectl in code": 'run(["kubectl", "create", "secret", "--from-literal=a=§",\n'
    '  "--from-literal", "file.b=§"])\n'
    'run("kubectl create secret generic db --from-literal=a=§")\n',
    "kustomize edit": "Run `kustomize edit add secret db --from-literal=a=§` once.\n",
}


def random_text(length):
    return "".join(random.Random(length).choices(ALPHANUMERIC, k=length))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("form", MANIFESTS.values(), ids=MANIFESTS)
def test_only_the_values_of_a_kubernetes_secret_are_masked(redactor, form, ending):
    form = form.replace("\n", ending)
    assert redactor.mask(form.replace("§", "c2hvcA=="))[0] == form.replace("§", MASK)


def test_a_literal_that_is_quoted_with_its_name_keeps_the_name(redactor):
    form = 'kubectl create secret generic db --from-literal="greeting=§"'
    assert redactor.mask(form.replace("§", "open sesame"))[0] == form.replace("§", MASK)


def long_manifest(syntax, value):
    """Return a Secret and a ConfigMap whose `kind` lines are far from the entry `middle`."""
    entries = {f"entry{number}": "b3Blbg==" for number in range(500)}
    entries = dict([*entries.items()][:250]) | {"middle": value} | entries
    if syntax == "json":
        items = [{"data": entries, "kind": "Secret"}, {"data": {"mode": value[::-1]}, "kind": "ConfigMap"}]
        return json.dumps({"items": items}, indent=1)
    rows = "".join(f"  {key}: {text}\n" for key, text in entries.items())
    return f"data:\n{rows}kind: Secret\n---\nkind: ConfigMap\ndata:\n  mode: {value[::-1]}\n"


@pytest.mark.parametrize("diff", [True, "staged", "HEAD^!"])
@pytest.mark.parametrize("syntax", ["yaml", "json"])
def test_a_hunk_that_does_not_show_the_kind_is_masked(repo, syntax, diff):
    repo.commit({"db": long_manifest(syntax, "first")})
    repo.write("db", long_manifest(syntax, "second"))
    if diff == "staged":
        repo.git("add", "db")
    elif diff == "HEAD^!":
        repo.commit()
    text = repo.diff(diff)["db"].text
    assert [value for value in ("first", "second", "b3Blbg") if value in text] == []
    assert "middle" in text and "dnoces" in text


@pytest.mark.parametrize("syntax", ["yaml", "json"])
def test_a_ref_or_selection_that_does_not_show_the_kind_is_masked(repo, syntax):
    manifest = long_manifest(syntax, "saved-value")
    repo.write("db", manifest)
    number, line = next(pair for pair in enumerate(manifest.split("\n"), 1) if "middle" in pair[1])
    place = {"path": str(repo.path / "db"), "line": number, "end_line": number}
    requests = [
        {"refs": [f"db:{number}"]},
        {"selection": Selection(**place, text=line)},
        {"selection": Selection(**place, text=line.replace("saved", "new"), unsaved=True)},
        {"selection": Selection(**place, text="saved-value", whole_lines=False)},
    ]
    for request in requests:
        text = repo.gather(**request).attachments[0].text
        assert MASK in text and "-value" not in text


@pytest.mark.parametrize(
    ("opening", "entry", "closing"),
    [
        ('resource "kubernetes_secret" "db" {\n  data = {\n', '    entry# = "§"\n', "  }\n}\n"),
        ("secretGenerator:\n- literals:\n", "  - entry#=§\n", ""),
        ("kubectl create secret generic db \\\n", "  --from-literal=entry#=§ \\\n", "  -n shop\n"),
        ("curl https://shop.test \\\n", "  -b 'entry#=§' \\\n", "  -s\n"),
    ],
    ids=["terraform", "kustomize", "kubectl", "curl"],
)
def test_a_hunk_far_below_the_line_that_makes_it_secret_is_masked(repo, opening, entry, closing):
    text = opening + "".join(entry.replace("#", str(number)) for number in range(200)) + closing
    repo.commit({"deploy": text.replace("§", "plain")})
    repo.write("deploy", text.replace("§", "plain", 100).replace("§", "other", 1).replace("§", "plain"))
    patch = repo.diff()["deploy"].text
    assert "entry100" in patch and "plain" not in patch and "other" not in patch


@pytest.mark.parametrize(
    "form",
    [
        "curl -b 'shop=§; theme=§' https://shop.test",
        'curl -s https://shop.test/?a=1&b=2 \\\n  -H "Accept: a=b" \\\n  --cookie "shop=§; id=$ID"',
        "curl -sb shop=§ -c jar.txt shop.test | grep -b a=b",
        "curl.exe --cookie=shop=§ shop.test",
        "curl -H 'cookie: theme=§; shop=§' shop.test",
        'run(["curl", "-b", "shop=§; theme=§", url])',
        'run("curl -b \\"shop=§; theme=§\\" shop.test")',
        'curl -b jar.txt --cookie-jar a=b.txt -b "shop=${SHOP}" -b "$(cat jar)" shop.test',
        "curl -O shop.test && git checkout -b a=b",
    ],
)
def test_the_cookies_of_a_curl_command_are_masked(redactor, form):
    assert redactor.mask(form.replace("§", "0a1b2c"))[0] == form.replace("§", "[REDACTED:cookie]")


@pytest.mark.parametrize("domain", [".shop.test", "#HttpOnly_shop.test"])
@pytest.mark.parametrize("separator", ["\t", "    "])
@pytest.mark.parametrize("expiry", ["0", "1893456000"])
def test_every_value_in_a_cookie_jar_is_masked(redactor, domain, separator, expiry):
    row = separator.join([domain, "FALSE", "/", "TRUE", expiry, "shop", "§"])
    form = f"# Netscape HTTP Cookie File\n{row}\r\n{row}\n"
    assert redactor.mask(form.replace("§", "0a1b2c" * 5))[0] == form.replace("§", "[REDACTED:cookie]")


@pytest.mark.parametrize(
    ("prefix", "length"),
    [
        ("$2b$12$", 53),
        ("$2y$10$./", 51),
        ("$1$salt$", 22),
        ("$apr1$salt$", 22),
        ("$6$rounds=5000$salt$", 86),
        ("$y$j9T$salt$", 43),
        ("$argon2id$v=19$m=65536,t=3,p=4$c2FsdA$", 43),
        ("$sha1$40000$salt$", 28),
        ("$P$", 31),
        ("pbkdf2_sha256$600000$salt$", 43),
        ("scrypt:32768:8:1$salt$", 128),
        ("SCRAM-SHA-256$4096:c2FsdA==$", 88),
        ("{SSHA}", 32),
        ("{PBKDF2-SHA256}10000$salt$", 43),
        ("$2y$10$abc\\/", 49),
    ],
)
@pytest.mark.parametrize("form", ["INSERT INTO users VALUES (1,'ann','§',3);", "1\tann\t§\t3", "ann:§:19000"])
def test_a_password_hash_is_masked_whole(redactor, form, prefix, length):
    masked = redactor.mask(form.replace("§", prefix + random_text(length)))[0]
    assert masked == form.replace("§", "[REDACTED:password-hash]")


def test_a_row_of_shell_variables_is_no_hash(redactor):
    text = "cp $root$prefix$libdir/python/site/packages/module.py ."
    assert redactor.mask(text)[0] == text


@pytest.mark.parametrize("call", ['post "§"', 'login("§")', "curl -d '§' $URL"])
def test_a_query_string_is_judged_field_by_field(redactor, call):
    query = "username=$SHOP_USERNAME&password=§&zone=$h&label=shopTXTUpdateTest&type=TXT&value="
    form = call.replace("§", query)
    assert redactor.mask(form.replace("§", "$SHOP_PASSWORD"))[1] == []
    assert redactor.mask(form.replace("§", "Winter" + "2024"))[0] == form.replace("§", "[REDACTED:password]")


@pytest.mark.parametrize(("prefix", "length"), [("*", 40), ("grub.pbkdf2.sha512.10000.0A1B.", 128)])
def test_a_hexadecimal_password_hash_is_masked(redactor, prefix, length):
    row = "INSERT INTO user VALUES ('ann','§');"
    masked = redactor.mask(row.replace("§", prefix + "0A1B2C3D" * (length // 8)))[0]
    assert masked == row.replace("§", "[REDACTED:password-hash]")


@pytest.mark.parametrize(
    "form",
    [
        'Set-Cookie3: shop=§; path="/"; domain=shop.test',
        '[{"name":"shop","value":"§","domain":"shop.test","path":"/","expires":-1},{"value":"ordinary"}]',
        '  "secure": true,\n  "session": false,\n  "storeId": "0",\n  "value": "§"\n}',
    ],
)
def test_the_cookies_of_other_jars_are_masked(redactor, form):
    assert redactor.mask(form.replace("§", "0a1b2c" * 5))[0] == form.replace("§", "[REDACTED:cookie]")


def test_a_json_patch_is_no_cookie(redactor):
    text = '{"op": "add", "path": "/host", "domain": "shop", "value": "shop.internal"}'
    assert redactor.mask(text)[0] == text
