import pytest
from pydantic import ValidationError

from router.config.compiler import verb_tables
from router.config.schema import validated
from router.model.config import VerbTable
from tests.classify.support import WRITTEN_PROGRAMS, analysed, lines

URL = "https://example.com/a"


@pytest.mark.parametrize(
    ("command", "method"),
    [
        (f"curl -sSXPUT {URL}", "PUT"),
        (f"curl {URL}?page=1#top --request=delete", "DELETE"),
        (f"curl -sd a=1 -u me:pw {URL}", "POST"),
        (f"curl -F f=@f --url {URL}", "POST"),
        (f"curl -T f {URL}", "PUT"),
        (f"curl https://example.com/b --next -d x {URL}", "POST"),
        ('B=https://example.com; M=PATCH; curl -X $M "${B}/a"', "PATCH"),
        (f"wget --post-data x -O - {URL}", "POST"),
        (f"wget --method=PUT {URL}", "PUT"),
        (f"http {URL} n:=1", "POST"),
        ("https -a me:pw delete example.com/a", "DELETE"),
        (f"xh {URL} < f", "POST"),
        (f"python -c \"import requests as r; u = '{URL}'; r.put(u)\"", "PUT"),
        (f"python -c \"import requests; s = requests.Session(); s.request('DELETE', '{URL}')\"", "DELETE"),
        (
            "python -c \"import httpx; c = httpx.Client(base_url='https://example.com'); c.post('/a')\"",
            "POST",
        ),
        (f"python -c \"import urllib.request as u; u.urlopen(u.Request('{URL}', data=b'x'))\"", "POST"),
        ("python -c \"c = http.client.HTTPSConnection('example.com'); c.request('PUT', '/a')\"", "PUT"),
        (f"node -e \"fetch('{URL}', {{method: 'PATCH'}})\"", "PATCH"),
        (f"node -e \"const u = '{URL}', o = {{method: 'PUT'}}; fetch(u, o)\"", "PUT"),
        (f"node -e \"require('axios').post('{URL}')\"", "POST"),
        ("node -e \"https.request({host: 'example.com', path: '/a', method: 'POST'})\"", "POST"),
        (f"ruby -e \"Net::HTTP.post(URI('{URL}'), 'x')\"", "POST"),
        (f"perl -e \"use HTTP::Tiny; HTTP::Tiny->new->put('{URL}')\"", "PUT"),
    ],
)
def test_mutating_request(command, method):
    (work,) = analysed(command).cloud
    assert (work.via, work.method, work.url) == ("http", method, URL)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("gh pr merge --squash 12 --body text", "pr merge 12"),
        ("gh -R acme/shop issue close 3 -c done", "issue close 3"),
        ("gh workflow run ci.yml -f a=b", "workflow run ci.yml"),
        ("glab mr approve 4", "mr approve 4"),
        ("aws --region x ec2 terminate-instances --instance-ids i-1", "ec2 terminate-instances"),
        ("aws s3 cp f s3://b/f", "s3 cp f s3://b/f"),
        ("gcloud run deploy api --image x", "run deploy api"),
        ("gsutil -m rsync -r d gs://b", "rsync d gs://b"),
        ("az storage queue create -n q", "storage queue create"),
        ("kubectl -n prod rollout restart deploy/api", "rollout restart deploy/api"),
        ("kubectl apply -f f --dry-run=none", "apply"),
        ("helm upgrade --install api chart --version 2", "upgrade api chart"),
        ("tofu -chdir=infra apply -auto-approve", "apply"),
        ("pulumi up -y", "up"),
        ("npx wrangler@4 kv key put k v --remote", "kv key put k"),
        ("vercel --prod", ""),
        ("netlify deploy", "deploy"),
        ("flyctl secrets set A=1", "secrets set A"),
        ("heroku ps:scale web=2", "ps:scale web"),
        ("supabase db push", "db push"),
        ("firebase hosting:channel:deploy x", "hosting:channel:deploy x"),
        ("stripe customers create", "customers create"),
        ("doctl compute droplet delete 1", "compute droplet delete 1"),
    ],
)
def test_mutating_verb(command, words):
    (work,) = analysed(command).cloud
    assert (work.via, work.words) == ("cli", words.split())


@pytest.mark.parametrize(
    ("command", "method", "url"),
    [
        ("gh api repos/a/b/issues -f title=x", "POST", "/repos/a/b/issues"),
        ("gh api -H 'A: b' --method=delete '/repos/{owner}/x?y=1'", "DELETE", "/repos/{owner}/x"),
        ("gh api -XPUT https://api.github.com/repos/$R/x --input -", "PUT", "/repos/$R/x"),
        ("gh api graphql -f query='mutation { a }'", "POST", "/graphql"),
        ("Q='\n  mutation Add($a: ID!) { a }'; gh api graphql -f query=\"$Q\"", "POST", "/graphql"),
        ('gh api graphql --input - <<E\n{"query": "mutation{a}"}\nE', "POST", "/graphql"),
    ],
)
def test_raw_api(command, method, url):
    (work,) = analysed(command).cloud
    assert (work.via, work.method, work.url) == ("cli", method, url)


@pytest.mark.parametrize(
    "command",
    lines("""
    curl -sL example.com -o -d
    curl -G -d q=1 example.com
    curl -X GET -d x example.com
    curl -d x localhost:80/a
    curl -d x http://127.0.0.2/a
    curl -d x 'http://[::1]:80/a'
    curl -d x http://api.localhost/a
    curl -d x --unix-socket s http://docker/a
    curl -d x $BASE/a
    curl example.com/graphql -d '{"query": "{ mutations { a } }"}'
    curl example.com/api -d '{"query": "query { a }"}'
    http example.com q==1 Accept:text/html
    http POST :3000/a
    http --offline POST example.com
    python -c "import requests; requests.get('https://example.com')"
    python -c "queue.put('https://example.com')"
    node -e "fetch('https://example.com'); app.post('https://example.com')"
    gh pr view 1 --json title
    gh pr list --search create
    gh search issues delete
    gh pr create --help
    gh help pr create
    gh config set editor vim
    gh api repos/a/b -q .name
    gh api -X GET search/code -f q=x
    gh api graphql -f query='{ search(query: "mutation testing tips") { a } }'
    gh api graphql -F query=@q.graphql
    aws s3 cp s3://b/f f
    aws s3 sync d s3://b --dryrun
    aws ec2 run-instances --dry-run
    aws configure set region x
    gcloud compute instances describe delete
    gcloud config set project x
    az account set -s x
    kubectl apply -f f --dry-run=client
    kubectl get pod delete
    kubectl rollout status deploy/api
    helm repo add a b
    terraform plan -destroy
    vercel --version
    vercel env pull
    git push; npm install
    ssh host kubectl delete pod a
    """),
)
def test_not_cloud(command):
    assert not analysed(command).cloud


@pytest.mark.parametrize("url", ["http://localhost:5678/api", "$N8N_URL/api"])
def test_configured_system_counts_wherever_it_is(url):
    assert analysed(f"curl -X PUT {url}", is_system=lambda work: work.url == url).cloud


def test_headers_are_names():
    assert analysed(f"curl -d x -H 'X-Api-Key: 1' {URL}").cloud[0].headers == ["x-api-key"]


@pytest.mark.parametrize(
    "command",
    lines("""
    curl -d hush -u me:hush -H 'Authorization: hush' -H hush 'https://me:hush@example.com/a?key=hush#hush'
    curl -d x https://me:hush/1@example.com/a
    TOKEN=hush; curl -d x https://example.com/$TOKEN
    curl -d x "https://example.com/${T:-hush}/$(vault read hush)"
    curl -d x https://hooks.example.com/services/hush0123456789abcdefgh
    curl -d x https://example.com/bot1:AAhush0123456789abcdefghij/send
    http -a me:hush example.com password=hush X-Key:hush
    gh secret set NAME --body hush
    gh api -X PUT 'a?token=hush' -f value=hush
    heroku config:set KEY=hush
    netlify env:set KEY hush
    az vm create --admin-password hush
    vercel --token hush
    helm install a https://me:hush@example.com/chart
    """),
)
def test_no_credential_is_kept(command):
    (work,) = analysed(command).cloud
    assert "hush" not in repr([getattr(work, field) for field in work.__slots__])


def test_user_adds_a_program_or_changes_a_verb():
    gh = {**WRITTEN_PROGRAMS["gh"], "commands": {"pr merge": False, "stack submit": True}}
    programs = {
        "gh": gh,
        "hub": {"sameAs": "gh"},
        "acme": {"verbs": {"ship-*": True}, "flags": {"-n": "read"}},
    }
    for command in ("gh stack submit", "hub pr create", "acme app ship-it"):
        assert analysed(command, programs=verb_tables(programs)).cloud
    for command in ("gh pr merge", "acme app ship-it -n"):
        assert not analysed(command, programs=verb_tables(programs)).cloud


def test_default_tables_fit_the_schema():
    for table in WRITTEN_PROGRAMS.values():
        assert table.items() <= validated(VerbTable, table).items()
    with pytest.raises(ValidationError):
        validated(VerbTable, {"verb": {}})
