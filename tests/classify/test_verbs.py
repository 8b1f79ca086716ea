"""The default verb tables, and the language that they are written in."""

import pytest
from pydantic import ValidationError

from router.config.compiler import verb_tables
from router.config.schema import validated
from router.model.config import VerbTable
from tests.classify.support import analysed, lines

WRITES = """
    aws s3api rename-object --bucket b --key k --rename-source j
    aws s3 cp --only-show-errors f s3://b/f
    aws s3 rm s3://b/f --endpoint-url https://s3.example.com
    aws ecs deploy --service s
    aws redshift resize-cluster --cluster-identifier c
    aws stepfunctions redrive-execution --execution-arn a
    aws glue batch-stop-job-run --job-name j
    aws ses verify-email-identity --email-address a@example.com
    aws athena start-query-execution --query-string 'DROP TABLE t'
    aws rds-data execute-statement --sql 'update t set a = 1'
    az webapp deployment source sync -n a
    az functionapp deployment source config-zip --src a.zip
    az ad sp create-for-rbac
    az network dns record-set a add-record -a 192.0.2.1
    az aks enable-addons -a monitoring
    az keyvault secret recover -n s
    az keyvault set-policy -n v --secret-permissions get list
    az --debug lock create -n l
    az appconfig kv lock --key k
    az vm delete $ARGS
    az sql db rename -n a --new-name b
    doctl compute cdn flush 1
    doctl compute droplet tag 1 --tag-name a
    doctl compute image-action transfer 1
    doctl apps update-alert-destinations 1 2
    firebase appdistribution:testers:add a@example.com
    firebase firestore:databases:restore
    firebase dataconnect:sql:migrate
    firebase ext:uninstall a --immediate
    fly machine kill 1
    fly m run nginx
    fly postgres failover
    gcloud run services replace service.yaml
    gcloud beta run deploy api
    gcloud deploy releases create r
    gcloud beta deploy rollouts approve r
    gcloud container clusters create-auto c
    gcloud scheduler jobs pause j
    gcloud scheduler jobs run j
    gcloud dns record-sets transaction execute -z z
    gcloud beta storage cp f gs://b
    gh issue develop 1 -c
    gh gist create f --web
    gh repo sync acme/fork
    gh cs stop
    gh codespace ports visibility 80:public
    gh codespace cp f remote:/tmp
    glab label edit -l 1
    glab token rotate t
    glab ci run --web
    glab api projects/1/uploads --form file=@f
    gsutil cp -n f gs://b
    gsutil hmac create a@example.com
    gsutil retention temp release gs://b/f
    heroku ps:scale web+1
    heroku pg:credentials:rotate
    heroku redis:maxmemory --policy noeviction
    heroku pg:settings:log-statement ddl
    heroku pg:psql -c 'delete from t'
    kubectl cp f pod:/tmp/f
    kubectl cp f ns/pod:/tmp/f -c app
    kubectl auth reconcile -f f
    netlify env:delete A
    netlify api restoreSiteDeploy --data '{}'
    pulumi policy publish
    pulumi stack remove dev
    stripe invoices send_invoice in_1
    stripe subscriptions resume sub_1
    supabase db reset --linked
    supabase migration up --remote=staging
    supabase db query --remote 'drop table t'
    supabase storage cp f ss:///b/f --remote
    supabase branches pause b
    terraform refresh
    vercel ./app --prod
    vercel .
    vercel apps/web
    vercel app --prod
    vercel api /v9/projects/a -X DELETE
    vercel rollback dpl_1
    vercel alias a.vercel.app example.com
    vercel blob put f
    vercel cache purge
    vercel rr start --dpl=d
    wrangler kv key put k v --remote
    wrangler r2 object delete --remote b/k
    wrangler d1 migrations apply db --remote
    wrangler d1 execute db --remote --file schema.sql
    wrangler secret bulk f.json
    wrangler r2 bucket cors set b
    wrangler queues purge q
    wrangler workflows trigger w
    wrangler vectorize upsert i
"""

READS = """
    aws --endpoint-url http://localhost:4566 s3 mb s3://b
    aws sqs create-queue --endpoint-url=http://127.0.0.1:4566
    aws cloudtrail start-query --query-statement x
    aws athena start-query-execution --query-string 'SELECT 1'
    aws athena start-query-execution --query-string file://q.sql
    aws dynamodb execute-statement --statement 'SELECT * FROM t'
    aws sagemaker create-presigned-domain-url
    aws sso-oidc create-token
    aws bedrock-runtime apply-guardrail
    az functionapp scale config show
    az network application-gateway rewrite-rule set list
    az storage blob service-properties delete-policy show
    az lock list
    az policy set-definition show -n p
    az network private-dns link vnet list
    aws launch-wizard list-workloads
    gcloud kms import-jobs list
    gcloud deploy deploy-policies describe p
    vercel connect list
    az container attach -n c
    az cache purge
    az deployment group create -g g -w
    doctl compute tag list
    doctl apps dev config set a=b
    doctl k8s cluster kubeconfig remove c
    doctl serverless upgrade
    firebase ext:install a/b
    firebase ext:update a
    fly mcp add
    gcloud beta deploy releases list
    gcloud beta emulators firestore start
    gcloud alpha config configurations create c
    gcloud alpha functions local deploy f
    gcloud dns record-sets transaction add 192.0.2.1
    gcloud dataplex lakes create l --validate-only
    gcloud deployment-manager deployments create d --preview
    gh issue develop -l 1
    gh issue develop 1 --list
    gh pr create -w
    gh issue comment 1 --web
    gh repo sync
    gh skill add acme/skills
    gh secret set A --no-store
    gh codespace cp remote:/tmp/f .
    glab stack create s
    glab mr note list 1
    glab mr create -w
    gsutil rsync -n d gs://b
    gsutil cp gs://b/f file:///tmp/f
    heroku ps:scale -a app
    heroku accounts:add work
    heroku pg:settings:log-statement
    heroku pg:psql
    heroku pg:psql -c 'select 1'
    kubectl cp pod:/tmp/f f
    kubectl create token default
    netlify api getSite
    pulumi config env remove e
    stripe invoices create_preview
    supabase db push --local
    supabase db reset
    supabase db query --remote 'select 1'
    supabase db push --db-url postgresql://me:pw@127.0.0.1:54322/db
    supabase storage cp ss:///b/f f --remote
    vercel rollback status
    vercel rollback
    vercel promote status app
    vercel deploy --dry
    vercel ls --prod
    vercel build --prod
    vercel whoami
    vercel alias ls
    vercel version update
    vercel telemetry disable
    vercel api /v9/projects
    vercel api /v9/projects/a -X DELETE --generate=curl
    wrangler kv key put k v
    wrangler kv key put k v --remote=false
    wrangler kv bulk get keys.json --remote
    wrangler kv bulk delete keys.json
    wrangler r2 object put b/k -f f
    wrangler d1 migrations apply db
    wrangler d1 execute db --command 'drop table t'
    wrangler secrets-store secret create s
    wrangler auth create work
    wrangler docs deploy
"""


@pytest.mark.parametrize("command", lines(WRITES))
def test_changes_a_remote_system(command):
    assert analysed(command).cloud


@pytest.mark.parametrize("command", lines(READS))
def test_changes_nothing_remote(command):
    assert not analysed(command).cloud


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("SELECT * FROM t", False),
        ("select replace(a, 'x', 'y') from t where b = '; drop table t';", False),
        ("select 1 -- ; delete from t", False),
        ("PRAGMA table_info(t)", False),
        ("explain delete from t", False),
        ("with a as (select updated from t) select replace(b, 1, 2) from a", False),
        ("select 'open; drop table t", False),
        ("$QUERY", False),
        ("", False),
        ("INSERT INTO t VALUES ($ID)", True),
        ("select 'it''s'; DROP TABLE t", True),
        ("-- don't keep\n/* any; */ delete from t", True),
        ("with a as (select 1) insert into t select * from a", True),
        ("with a as (delete from t returning b) select * from a", True),
    ],
)
def test_sql_writes_when_a_statement_does(sql, writes):
    assert bool(analysed(f'wrangler d1 execute db --remote --command "{sql}"').cloud) is writes


@pytest.mark.parametrize(
    "command",
    lines("""
    vercel api --token hush /v9/projects/a -X DELETE
    wrangler d1 execute db --remote --command "insert into t values ('hush')"
    supabase db query --remote "insert into t values ('hush')"
    supabase db push --db-url postgresql://me:hush@db.example.com/db
    """),
)
def test_no_value_is_kept(command):
    (work,) = analysed(command).cloud
    assert "hush" not in repr([getattr(work, field) for field in work.__slots__])


ACME = {
    "prefixes": ["beta"],
    "commands": {"beta ship": False, "ship": True, "copy": {"operand": ["*:*"], "unless": ["-n"]}},
    "verbs": {"put": {"with": ["--live"]}, "show": False},
    "flags": {"--live": "switch", "-n": "switch"},
    "otherwise": {"with": ["--now"]},
}


@pytest.mark.parametrize(
    ("words", "writes"),
    [
        ("ship", True),
        ("beta ship", False),
        ("beta copy a b:c", True),
        ("copy b:c a", False),
        ("copy -nv a b:c", False),
        ("item put --live", True),
        ("item put", False),
        ("item put -- --live", False),
        ("site --now", True),
        ("show --now", False),
    ],
)
@pytest.mark.parametrize("program", ["acme", "twin"])
def test_user_writes_conditions(program, words, writes):
    programs = {"acme": ACME, "twin": {"sameAs": "acme"}}
    assert bool(analysed(f"{program} {words}", programs=verb_tables(programs)).cloud) is writes


def test_mistyped_condition_is_refused():
    validated(VerbTable, ACME)
    with pytest.raises(ValidationError) as raised:
        validated(VerbTable, {"commands": {"put": {"when": ["--live"]}}})
    assert raised.value.errors()[0]["loc"][-1] == "when"
