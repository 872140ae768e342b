# In examples, {alnum:36} stands for 36 random letters and digits, so that this file holds no token.
# text/terms.py explains (?&name) and «». Escaped and encoded text is decoded first, so patterns need not allow for it.
version: 1
terms:
  stage: '[_.-]?(?:prod(?:uction)?|dev|stag(?:e|ing)|live|old|new|primary|secondary|b(?:ase)?64|hex|plain|raw|v?\d)'
  secret_name: '(?:secret|token|api[ _.-]?key|(?:access|private|auth|account|app|master|encryption|signing|license|client|subscription)[_.-]?key|credential|_auth|\"auth)s?(?:[_.-]?(?:key|base|value|string|access[_.-]?key|v?\d))*'
  password_name: '(?:passw(?:or)?d|pass_?phrase|passcode|[_.-]pass|\bpass|(?-i:[a-z]P(?:ass|wd))|[_.;-]pwd?|\bpwd|psk|passwort|kennwort|contraseña|senha|(?:п|П)ароль|密码|パスワード|비밀번호)(?&stage)?'
  other_name: 'admin[_.-]?key|requirepass|masterauth|session_?id|securestring'
  # A diff's sign and a file viewer's line number may come first.
  next_line: '[ \t]*\r?\n[-+]?[ \t]*(?:\d+(?:[\t:|]|→)[ \t]*)?'
  # From the end of a name to the start of its value.
  assigned:
    - '[\"''\]`*]{0,2}[ \t]*(?::[=-]|\?=|=>|[:=>]|：|: ?str(?:ing)? ?=)(?:\*\*)?[ \t]*'
    - '><!\[CDATA\[|:[ \t]+(?:[|>][-+]?(?: +#[^\n]*)?(?&next_line)|(?:!!\w+|&\w+) )'
    - '[\"'']?,?\s+(?:\"type\": ?\"\w+\",\s*)?[\"'']?(?:parameter)?value[\"'']?[ \t]*[:=][ \t]*|\",\"value\":'
    - '(?:</(?:key|name)|\")>\s*<(?:string|value|data)>\s*'
  # The same, where only a quoted value can follow.
  given:
    - '(?&assigned)|[\"''\]]{0,2}[ \t]*(?:: ?\w+ =|[:=])[ \t]*[(\\]?(?&next_line)'
    - '[\"'']? ?(?:=>|[:=]) ?[\w.]*env(?:iron\.get)?\([\"'']\w+[\"''], ?'
    - '(?:\[\d*\] ?=| string =|: ?\w+\?? ?=|[\"''\])]* (?:<-|===?|\|\||\?\?|or)) ?'
    - '\" \{\s+(?:\w+ *= [^\n]*\s+)*default *= '
  wrapped: '[\"''*]*[ \t]*(?:>|:(?: +#[^\n]*)?|=[ \t]*(?:\\|<<[-~]?\w+|\"\"\"|'''''')?)(?:\r?\n)?(?&next_line)'
  quote: '(?:[bur@]|\[\]byte\()?[\"''`]'
  line_end: '[ \t]*(?:[\r\n\x00]|$)'
  not_a_secret:
    - '(?i:(?:page|next|csrf|xsrf|continuation|sync|cancel\w*|public_?key|idempotency|request|pagination|change|lock|client|verification|starting|action|trigger)[_.-]?token)'
    - '(?i:::\w+[\"'']:|public[_.-]?(?:api[_.-]?)?key|[\"'' =]pk_(?:live|test)_|checksum/|:\d{12}:secret:)|eyJzdWIiOiIxMjM0NTY3ODkw'
  # An empty variable, and then another.
  unset: '=\r?\n\s*[A-Z_][A-Z\d_]+=|=[ \t]*\r?\n\r?\n'
  usual_password: '(?i:pass(?:word|wd|phrase)?\d{0,3}|pwd?|secret|token|test\w*|admin|root|user|guest|postgres|mysql|redis|foo|bar|baz|key|hunter2|dev|my\w*|p(?:@|%40)ss\w*)'
  scheme: '\b[a-z][a-z0-9+]{1,15}://'
rules:
  - id: SEC-PRIVATE-KEY
    family: secret
    severity: critical
    title: Private key
    reason: This is a private key.
    pattern:
      - '-----BEGIN[ A-Z0-9]{0,24} PRIVATE KEY(?: BLOCK)?-----'
      - '---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----'
      - '\bPrivate-Lines: \d+\s'
      - '-----END[ A-Z0-9]{0,24} PRIVATE KEY(?: BLOCK)?-----'
    until: '-{4,5} ?END |Private-MAC:'
    match:
      - "-----BEGIN RSA PRIVATE KEY-----\n{b64:64}\n{b64:20}\n-----END RSA PRIVATE KEY-----"
      - '"-----BEGIN PRIVATE KEY-----\n{b64:64}\n-----END PRIVATE KEY-----\n"'
      - "  {b64:64}\n  {b64:64}\n  {b64:20}\n  -----END RSA PRIVATE KEY-----"
    no_match:
      - "-----BEGIN PUBLIC KEY-----\n{b64:64}\n-----END PUBLIC KEY-----"
      - The file starts with -----BEGIN PRIVATE KEY----- and a newline.
      - "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"

  - id: SEC-ENCODED-PRIVATE-KEY
    family: secret
    severity: critical
    title: Base64-encoded private key
    reason: This is a base64-encoded private key.
    pattern: '\bLS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BQUklWQVRFIEtFWS|BFQyBQUklWQVRFIE|BPUEVOU1NIIFBSSV)[A-Za-z0-9+/]{40,}={0,2}'
    match: ['LS0tLS1CRUdJTiBSU0EgUFJJVkFURS{alnum:80}']
    no_match: ['LS0tLS1CRUdJTiBSU0EgUFJJVkFURS{alnum:3}']

  - id: SEC-AWS-ACCESS-KEY
    family: secret
    severity: high
    title: AWS access key
    reason: This is an AWS access key.
    pattern: '\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b'
    match: ['AKIA{upper:16}']
    no_match: ['AKIA{upper:9}EXAMPLE']

  - id: SEC-AWS-SECRET-KEY
    family: secret
    severity: high
    title: AWS secret key
    reason: This is an AWS secret key.
    pattern: '(?i)(?:aws[\w .-]{0,20}(?:secret|key)|secret.?access.?key|aws.?session.?token)[\w-]{0,12}[\"'']?\s{0,4}[:= ]\s{0,4}[\"'']?([A-Za-z0-9+/]{40,}={0,2})'
    min_entropy: 3.8
    match: ['aws_secret_access_key = {b64:40}']
    no_match: ['aws_secret_access_key = {b64:3}']

  - id: SEC-AWS-BEDROCK-KEY
    family: secret
    severity: high
    title: Amazon Bedrock key
    reason: This is an Amazon Bedrock key.
    pattern: '\bABSK[A-Za-z0-9+/]{80,}={0,2}'
    min_entropy: 3.0
    match: ['ABSK{alnum:84}']
    no_match: ['ABSK{alnum:3}']

  - id: SEC-GITHUB-TOKEN
    family: secret
    severity: high
    title: GitHub token
    reason: This is a GitHub token.
    pattern: ['\bgh[pousr]_[A-Za-z0-9]{30,}', '\bgithub_pat_\w{40,}']
    match: ['ghp_{alnum:36}', 'github_pat_{alnum:22}_{alnum:59}']
    no_match: [ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]

  - id: SEC-GITLAB-TOKEN
    family: secret
    severity: high
    title: GitLab token
    reason: This is a GitLab token.
    pattern: '\b(?:gl(?:pat|ptt|rt|dt|cbt|ft|imt|agent|oas|soat|ffct)-|GR1348941)[A-Za-z0-9_-]{20,}(?:\.\w+)*'
    match: ['glpat-{alnum:20}']
    no_match: ['glpat-{alnum:3}']

  - id: SEC-SLACK-TOKEN
    family: secret
    severity: high
    title: Slack token
    reason: This is a Slack token.
    pattern: '\b(?:xox[abeprso](?:\.xox[bp])?|xapp)-\d[A-Za-z0-9-]{18,}'
    match: ['xoxb-{digit:12}-{digit:12}-{alnum:24}']
    no_match: ['xoxb-{digit:3}-{digit:3}-{alnum:3}']

  - id: SEC-SLACK-WEBHOOK
    family: secret
    severity: high
    title: Slack webhook
    reason: This is a Slack webhook.
    pattern: 'hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{36,})'
    match: ['https://hooks.slack.com/services/T{upper:9}/B{upper:9}/{alnum:24}']
    no_match: ['https://hooks.slack.com/services/T{upper:3}/B{upper:3}/{alnum:3}']

  - id: SEC-DISCORD-WEBHOOK
    family: secret
    severity: high
    title: Discord webhook
    reason: This is a Discord webhook.
    pattern: 'discord(?:app)?\.com/api/webhooks/\d+/([A-Za-z0-9_-]{50,})'
    match: ['https://discord.com/api/webhooks/{digit:18}/{alnum:68}']
    no_match: ['https://discord.com/api/webhooks/{digit:3}/{alnum:3}']

  - id: SEC-DISCORD-BOT-TOKEN
    family: secret
    severity: high
    title: Discord bot token
    reason: This is a Discord bot token.
    pattern: '\b[MNO][A-Za-z0-9]{22,27}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,}'
    min_entropy: 4.2
    match: ['M{alnum:23}.{alnum:6}.{alnum:38}']
    no_match: ['M{alnum:3}.{alnum:3}.{alnum:3}']

  - id: SEC-TEAMS-WEBHOOK
    family: secret
    severity: high
    title: Microsoft Teams webhook
    reason: This is a Microsoft Teams webhook.
    pattern: 'webhook\.office\.com/webhookb2/([\w@/-]{80,})'
    match: ['https://a.webhook.office.com/webhookb2/{hex:36}@{hex:36}/IncomingWebhook/{hex:32}']
    no_match: ['https://a.webhook.office.com/webhookb2/{hex:3}@{hex:3}/IncomingWebhook/{hex:3}']

  - id: SEC-TELEGRAM-BOT-TOKEN
    family: secret
    severity: high
    title: Telegram bot token
    reason: This is a Telegram bot token.
    pattern: '\d{8,10}:AA[A-Za-z0-9_-]{32,}'
    match: ['{digit:10}:AA{alnum:33}']
    no_match: ['{digit:3}:AA{alnum:3}']

  - id: SEC-STRIPE-KEY
    family: secret
    severity: high
    title: Stripe secret key
    reason: This is a Stripe secret key.
    pattern: '\b[sr]k_(?:live|test|prod)_[A-Za-z0-9]{20,}'
    match: ['sk_live_{alnum:24}']
    no_match: ['pk_live_{alnum:24}']

  - id: SEC-OPENAI-KEY
    family: secret
    severity: high
    title: OpenAI key
    reason: This is an OpenAI key.
    pattern: ['\bsk-(?:proj|svcacct|admin|None)-[A-Za-z0-9_-]{32,}', '\bsk-[A-Za-z0-9]{32,}']
    match: ['sk-proj-{alnum:80}', 'sk-{alnum:48}']
    no_match: ['sk-proj-{alnum:3}']

  - id: SEC-GOOGLE-API-KEY
    family: secret
    severity: high
    title: Google API key
    reason: This is a Google API key.
    pattern: '\bAIza[A-Za-z0-9_-]{35}'
    match: ['AIza{alnum:35}']
    no_match: ['AIza{alnum:3}']

  - id: SEC-GOOGLE-OAUTH-TOKEN
    family: secret
    severity: high
    title: Google OAuth token
    reason: This is a Google OAuth token.
    pattern: ['\bya29\.[\w.-]{30,}', '\b1//0[A-Za-z0-9_-]{40,}']
    match: ['ya29.{alnum:80}']
    no_match: ['ya29.{alnum:3}']

  - id: SEC-AZURE-STORAGE-KEY
    family: secret
    severity: high
    title: Azure access key
    reason: This is an Azure access key.
    pattern: (?:AccountKey|SharedAccessKey|accesskey)=([A-Za-z0-9+/]{40,}={0,2})
    match: ['AccountKey={b64:86}==']
    no_match: ['AccountKey={b64:3}==']

  - id: SEC-AZURE-CLIENT-SECRET
    family: secret
    severity: high
    title: Azure client secret
    reason: This is an Azure client secret.
    pattern: '[\w~.]{3}\dQ~[\w~.-]{31,34}'
    match: ['{alnum:3}8Q~{alnum:34}']
    no_match: ['{alnum:3}8Q~{alnum:3}']

  - id: SEC-SIGNED-URL
    family: secret
    severity: high
    title: Signature of a signed URL
    reason: This is a signature of a signed URL.
    pattern: '[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=]{40,})'
    match: ['https://a.blob.core.windows.net/c?sv=2022&sig={alnum:44}']
    no_match: ['https://a.blob.core.windows.net/c?sv=2022&sig={alnum:3}']

  - id: SEC-SENDGRID-KEY
    family: secret
    severity: high
    title: SendGrid key
    reason: This is a SendGrid key.
    pattern: '\bSG\.[A-Za-z0-9_-]{20,24}\.[A-Za-z0-9_-]{39,}'
    match: ['SG.{alnum:22}.{alnum:43}']
    no_match: ['SG.{alnum:3}.{alnum:3}']

  - id: SEC-TWILIO-KEY
    family: secret
    severity: high
    title: Twilio key
    reason: This is a Twilio key.
    pattern: '\bSK[0-9a-f]{32}\b'
    match: ['SK{hex:32}']
    no_match: ['SK{hex:3}']

  - id: SEC-MAILGUN-KEY
    family: secret
    severity: high
    title: Mailgun key
    reason: This is a Mailgun key.
    pattern: '\bkey-[0-9a-z]{32}\b'
    min_entropy: 3.0
    match: ['key-{hex:32}']
    no_match: ['key-{hex:3}']

  - id: SEC-MAILCHIMP-KEY
    family: secret
    severity: high
    title: Mailchimp key
    reason: This is a Mailchimp key.
    pattern: '\b[0-9a-f]{32}-us\d{1,2}\b'
    match: ['{hex:32}-us12']
    no_match: ['{hex:3}-us12']

  - id: SEC-SHOPIFY-TOKEN
    family: secret
    severity: high
    title: Shopify token
    reason: This is a Shopify token.
    pattern: '\bshp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}'
    match: ['shpat_{hex:32}']
    no_match: ['shpat_{hex:3}']

  - id: SEC-SQUARE-TOKEN
    family: secret
    severity: high
    title: Square token
    reason: This is a Square token.
    pattern: ['\bsq0(?:atp|csp)-[A-Za-z0-9_-]{22,}', '\bEAAA[A-Za-z0-9_-]{60}\b']
    min_entropy: 4.0
    match: ['sq0atp-{alnum:22}']
    no_match: ['sq0atp-{alnum:3}']

  - id: SEC-BRAINTREE-TOKEN
    family: secret
    severity: high
    title: Braintree token
    reason: This is a Braintree token.
    pattern: 'access_token\$(?:production|sandbox)\$[0-9a-z]{16}\$[0-9a-f]{32}'
    match: ['access_token$production${lower:16}${hex:32}']
    no_match: ['access_token$production${lower:3}${hex:3}']

  - id: SEC-FACEBOOK-TOKEN
    family: secret
    severity: high
    title: Facebook token
    reason: This is a Facebook token.
    pattern: '\bEAA[B-Z][A-Za-z0-9]{90,}'
    unless: '[+/]EAA'
    match: ['EAAG{alnum:120}']
    no_match: ['EAAG{alnum:3}']

  - id: SEC-TWITTER-BEARER
    family: secret
    severity: high
    title: Twitter bearer token
    reason: This is a Twitter bearer token.
    pattern: '\bA{21}[A-Za-z0-9]{20,}%[A-Za-z0-9%]{40,}'
    match: ['AAAAAAAAAAAAAAAAAAAAA{alnum:30}%3D{alnum:50}']
    no_match: ['AAAAAAAAAAAAAAAAAAAAA{alnum:3}%3D{alnum:3}']

  - id: SEC-TERRAFORM-TOKEN
    family: secret
    severity: high
    title: Terraform Cloud token
    reason: This is a Terraform Cloud token.
    pattern: '\b[A-Za-z0-9]{14}\.atlasv1\.[A-Za-z0-9_-]{60,}'
    match: ['{alnum:14}.atlasv1.{alnum:67}']
    no_match: ['{alnum:3}.atlasv1.{alnum:3}']

  - id: SEC-VAULT-TOKEN
    family: secret
    severity: high
    title: Vault token
    reason: This is a Vault token.
    pattern: '\bhv[sbr]\.[A-Za-z0-9_-]{24,}'
    match: ['hvs.{alnum:90}']
    no_match: ['hvs.{alnum:3}']

  - id: SEC-DOPPLER-TOKEN
    family: secret
    severity: high
    title: Doppler token
    reason: This is a Doppler token.
    pattern: '\bdp\.(?:pt|st|ct|sa|scim|audit)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}'
    match: ['dp.pt.{alnum:43}']
    no_match: ['dp.pt.{alnum:3}']

  - id: SEC-GRAFANA-TOKEN
    family: secret
    severity: high
    title: Grafana token
    reason: This is a Grafana token.
    pattern: ['\bglsa_[A-Za-z0-9]{32}_[0-9a-f]{8}', '\b(?:glc_|eyJrIjoi)[A-Za-z0-9+/]{32,}={0,2}']
    match: ['glsa_{alnum:32}_{hex:8}']
    no_match: ['glsa_{alnum:3}_{hex:3}']

  - id: SEC-SENTRY-TOKEN
    family: secret
    severity: high
    title: Sentry token
    reason: This is a Sentry token.
    pattern: '\bsntry[sua]_[\w+/=]{60,}'
    match: ['sntryu_{hex:64}']
    no_match: ['sntryu_{hex:3}']

  - id: SEC-NEW-RELIC-KEY
    family: secret
    severity: high
    title: New Relic key
    reason: This is a New Relic key.
    pattern: '\bNR(?:AK|II|AA|IQ)-[A-Za-z0-9_-]{27,}'
    match: ['NRAK-{upper:27}']
    no_match: ['NRAK-{upper:3}']

  - id: SEC-DYNATRACE-TOKEN
    family: secret
    severity: high
    title: Dynatrace token
    reason: This is a Dynatrace token.
    pattern: '\bdt0[a-z]\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}'
    match: ['dt0c01.{upper:24}.{upper:64}']
    no_match: ['dt0c01.{upper:3}.{upper:3}']

  - id: SEC-POSTMAN-KEY
    family: secret
    severity: high
    title: Postman key
    reason: This is a Postman key.
    pattern: '\bPMAK-[0-9a-f]{24}-[0-9a-f]{34}'
    match: ['PMAK-{hex:24}-{hex:34}']
    no_match: ['PMAK-{hex:3}-{hex:3}']

  - id: SEC-AIRTABLE-TOKEN
    family: secret
    severity: high
    title: Airtable token
    reason: This is an Airtable token.
    pattern: '\bpat[A-Za-z0-9]{14}\.[0-9a-f]{64}'
    match: ['pat{alnum:14}.{hex:64}']
    no_match: ['pat{alnum:3}.{hex:3}']

  - id: SEC-MAPBOX-TOKEN
    family: secret
    severity: high
    title: Mapbox secret token
    reason: This is a Mapbox secret token.
    pattern: '\bsk\.eyJ[A-Za-z0-9_-]{40,}\.[A-Za-z0-9_-]{20,}'
    match: ['sk.eyJ{alnum:70}.{alnum:22}']
    no_match: ['sk.eyJ{alnum:3}.{alnum:3}']

  - id: SEC-PLANETSCALE-TOKEN
    family: secret
    severity: high
    title: PlanetScale credential
    reason: This is a PlanetScale credential.
    pattern: '\bpscale_(?:tkn|pw|oauth)_[\w=.-]{32,}'
    match: ['pscale_tkn_{alnum:43}']
    no_match: ['pscale_tkn_{alnum:3}']

  - id: SEC-FLY-TOKEN
    family: secret
    severity: high
    title: Fly.io token
    reason: This is a Fly.io token.
    pattern: '\b(?:fo1_[A-Za-z0-9_-]{43}|fm[12][ar]?_[A-Za-z0-9+/]{100,}={0,3})'
    match: ['fo1_{alnum:43}']
    no_match: ['fo1_{alnum:3}']

  - id: SEC-TAILSCALE-KEY
    family: secret
    severity: high
    title: Tailscale key
    reason: This is a Tailscale key.
    pattern: '\btskey-[a-z]+-[A-Za-z0-9]{8,}-[A-Za-z0-9]{20,}'
    match: ['tskey-auth-{alnum:12}-{alnum:32}']
    no_match: ['tskey-auth-{alnum:3}-{alnum:3}']

  - id: SEC-AGE-KEY
    family: secret
    severity: high
    title: age secret key
    reason: This is an age secret key.
    pattern: AGE-SECRET-KEY-1[A-Z0-9]{58}
    match: ['AGE-SECRET-KEY-1{upper:58}']
    no_match: ['AGE-SECRET-KEY-1{upper:3}']

  - id: SEC-ALIBABA-KEY
    family: secret
    severity: high
    title: Alibaba Cloud access key
    reason: This is an Alibaba Cloud access key.
    pattern: '\bLTAI[A-Za-z0-9]{16,20}\b'
    match: ['LTAI{alnum:20}']
    no_match: ['LTAI{alnum:3}']

  - id: SEC-TENCENT-KEY
    family: secret
    severity: high
    title: Tencent Cloud key
    reason: This is a Tencent Cloud key.
    pattern: '\bAKID[A-Za-z0-9]{32}\b'
    match: ['AKID{alnum:32}']
    no_match: ['AKID{alnum:3}']

  - id: SEC-ATLASSIAN-TOKEN
    family: secret
    severity: high
    title: Atlassian token
    reason: This is an Atlassian token.
    pattern: '\b(?:AT[AC]TT3[\w=-]{100,}|ATBB[\w=.-]{28,})'
    match: ['ATATT3{alnum:186}']
    no_match: ['ATATT3{alnum:3}']

  - id: SEC-DROPBOX-TOKEN
    family: secret
    severity: high
    title: Dropbox token
    reason: This is a Dropbox token.
    pattern: '\bsl\.(?:u\.)?[A-Za-z0-9_-]{130,}'
    match: ['sl.{alnum:136}']
    no_match: ['sl.{alnum:3}']

  - id: SEC-NOTION-TOKEN
    family: secret
    severity: high
    title: Notion token
    reason: This is a Notion token.
    pattern: '\b(?:ntn_[A-Za-z0-9]{40,}|secret_[A-Za-z0-9]{43}\b)'
    match: ['ntn_{alnum:46}']
    no_match: ['ntn_{alnum:3}']

  - id: SEC-HUBSPOT-TOKEN
    family: secret
    severity: high
    title: HubSpot token
    reason: This is a HubSpot token.
    pattern: '\bpat-(?:na|eu)\d-[0-9a-f-]{36}'
    match: ['pat-na1-{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}']
    no_match: ['pat-na1-{hex:3}-{hex:3}-{hex:3}-{hex:3}-{hex:3}']

  - id: SEC-FIREBASE-SERVER-KEY
    family: secret
    severity: high
    title: Firebase server key
    reason: This is a Firebase server key.
    pattern: '\bAAAA[A-Za-z0-9_-]{7}:[A-Za-z0-9_-]{130,}'
    match: ['AAAA{alnum:7}:APA91b{alnum:134}']
    no_match: ['AAAA{alnum:3}:APA91b{alnum:3}']

  - id: SEC-LANGSMITH-KEY
    family: secret
    severity: high
    title: LangSmith key
    reason: This is a LangSmith key.
    pattern: '\blsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}'
    match: ['lsv2_pt_{hex:32}_{hex:10}']
    no_match: ['lsv2_pt_{hex:3}_{hex:3}']

  - id: SEC-RESEND-KEY
    family: secret
    severity: high
    title: Resend key
    reason: This is a Resend key.
    pattern: '\bre_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b'
    min_entropy: 4.0
    match: ['re_{alnum:8}_{alnum:24}']
    no_match: ['re_{alnum:3}_{alnum:3}']

  - id: SEC-NUGET-KEY
    family: secret
    severity: high
    title: NuGet key
    reason: This is a NuGet key.
    pattern: '\boy2[a-z0-9]{43}\b'
    match: ['oy2{lower:43}']
    no_match: ['oy2{lower:3}']

  - id: SEC-CIRCLECI-TOKEN
    family: secret
    severity: high
    title: CircleCI token
    reason: This is a CircleCI token.
    pattern: '\bCCI(?:PAT|PRJ)_[A-Za-z0-9]{20,}_[0-9a-f]{40}'
    match: ['CCIPAT_{alnum:22}_{hex:40}']
    no_match: ['CCIPAT_{alnum:3}_{hex:3}']

  - id: SEC-SALESFORCE-TOKEN
    family: secret
    severity: high
    title: Salesforce session token
    reason: This is a Salesforce session token.
    pattern: '\b00D[A-Za-z0-9]{12,15}![\w.]{80,}'
    match: ['00D{alnum:12}!{alnum:96}']
    no_match: ['00D{alnum:3}!{alnum:3}']

  - id: SEC-ANTHROPIC-KEY
    family: secret
    severity: high
    title: Anthropic key
    reason: This is an Anthropic key.
    pattern: '\bsk-ant-[a-z]{3,6}\d\d-[A-Za-z0-9_-]{40,}'
    match: ['sk-ant-api03-{alnum:44}']
    no_match: ['sk-ant-api03-{alnum:3}']

  - id: SEC-OPENROUTER-KEY
    family: secret
    severity: high
    title: OpenRouter key
    reason: This is an OpenRouter key.
    pattern: '\bsk-or-v1-[0-9a-f]{60,}'
    match: ['sk-or-v1-{hex:64}']
    no_match: ['sk-or-v1-{hex:3}']

  - id: SEC-GOOGLE-CLIENT-SECRET
    family: secret
    severity: high
    title: Google client secret
    reason: This is a Google client secret.
    pattern: '\bGOCSPX-[A-Za-z0-9_-]{24,}'
    match: ['GOCSPX-{alnum:28}']
    no_match: ['GOCSPX-{alnum:3}']

  - id: SEC-STRIPE-WEBHOOK-SECRET
    family: secret
    severity: high
    title: Stripe webhook secret
    reason: This is a Stripe webhook secret.
    pattern: '\bwhsec_[A-Za-z0-9+/]{24,}={0,2}'
    match: ['whsec_{alnum:28}']
    no_match: ['whsec_{alnum:3}']

  - id: SEC-HUGGING-FACE-TOKEN
    family: secret
    severity: high
    title: Hugging Face token
    reason: This is a Hugging Face token.
    pattern: '\b(?:hf|api_org)_[A-Za-z0-9]{30,}'
    min_entropy: 3.0
    match: ['hf_{alnum:34}']
    no_match: ['hf_{alnum:3}']

  - id: SEC-GROQ-KEY
    family: secret
    severity: high
    title: Groq key
    reason: This is a Groq key.
    pattern: '\bgsk_[A-Za-z0-9]{48,}'
    min_entropy: 3.0
    match: ['gsk_{alnum:52}']
    no_match: ['gsk_{alnum:3}']

  - id: SEC-XAI-KEY
    family: secret
    severity: high
    title: xAI key
    reason: This is an xAI key.
    pattern: '\bxai-[A-Za-z0-9]{60,}'
    min_entropy: 3.0
    match: ['xai-{alnum:64}']
    no_match: ['xai-{alnum:3}']

  - id: SEC-PERPLEXITY-KEY
    family: secret
    severity: high
    title: Perplexity key
    reason: This is a Perplexity key.
    pattern: '\bpplx-[A-Za-z0-9]{44,}'
    match: ['pplx-{alnum:48}']
    no_match: ['pplx-{alnum:3}']

  - id: SEC-REPLICATE-TOKEN
    family: secret
    severity: high
    title: Replicate token
    reason: This is a Replicate token.
    pattern: '\br8_[A-Za-z0-9]{36,}'
    min_entropy: 3.0
    match: ['r8_{alnum:40}']
    no_match: ['r8_{alnum:3}']

  - id: SEC-NVIDIA-KEY
    family: secret
    severity: high
    title: NVIDIA key
    reason: This is a NVIDIA key.
    pattern: '\bnvapi-[A-Za-z0-9_-]{60,}'
    match: ['nvapi-{alnum:64}']
    no_match: ['nvapi-{alnum:3}']

  - id: SEC-PINECONE-KEY
    family: secret
    severity: high
    title: Pinecone key
    reason: This is a Pinecone key.
    pattern: '\bpcsk_[A-Za-z0-9_-]{50,}'
    match: ['pcsk_{alnum:54}']
    no_match: ['pcsk_{alnum:3}']

  - id: SEC-TAVILY-KEY
    family: secret
    severity: high
    title: Tavily key
    reason: This is a Tavily key.
    pattern: '\btvly-[A-Za-z0-9_-]{32,}'
    match: ['tvly-{alnum:36}']
    no_match: ['tvly-{alnum:3}']

  - id: SEC-CEREBRAS-KEY
    family: secret
    severity: high
    title: Cerebras key
    reason: This is a Cerebras key.
    pattern: '\bcsk-[A-Za-z0-9]{44,}'
    min_entropy: 3.0
    match: ['csk-{alnum:48}']
    no_match: ['csk-{alnum:3}']

  - id: SEC-ELEVENLABS-KEY
    family: secret
    severity: high
    title: ElevenLabs key
    reason: This is an ElevenLabs key.
    pattern: '\bsk_[0-9a-f]{48,}'
    match: ['sk_{hex:52}']
    no_match: ['sk_{hex:3}']

  - id: SEC-NPM-TOKEN
    family: secret
    severity: high
    title: npm token
    reason: This is an npm token.
    pattern: '\bnpm_[A-Za-z0-9]{36,}'
    min_entropy: 3.0
    match: ['npm_{alnum:40}']
    no_match: ['npm_{alnum:3}']

  - id: SEC-PYPI-TOKEN
    family: secret
    severity: high
    title: PyPI token
    reason: This is a PyPI token.
    pattern: '\bpypi-AgE[A-Za-z0-9_-]{50,}'
    match: ['pypi-AgE{alnum:54}']
    no_match: ['pypi-AgE{alnum:3}']

  - id: SEC-RUBYGEMS-KEY
    family: secret
    severity: high
    title: RubyGems key
    reason: This is a RubyGems key.
    pattern: '\brubygems_[0-9a-f]{48,}'
    match: ['rubygems_{hex:52}']
    no_match: ['rubygems_{hex:3}']

  - id: SEC-CLOJARS-TOKEN
    family: secret
    severity: high
    title: Clojars token
    reason: This is a Clojars token.
    pattern: '\bCLOJARS_[A-Za-z0-9]{56,}'
    match: ['CLOJARS_{alnum:60}']
    no_match: ['CLOJARS_{alnum:3}']

  - id: SEC-DOCKER-TOKEN
    family: secret
    severity: high
    title: Docker Hub token
    reason: This is a Docker Hub token.
    pattern: '\bdckr_(?:pat|oat)_[A-Za-z0-9_-]{24,}'
    match: ['dckr_pat_{alnum:28}']
    no_match: ['dckr_pat_{alnum:3}']

  - id: SEC-ARTIFACTORY-KEY
    family: secret
    severity: high
    title: Artifactory key
    reason: This is an Artifactory key.
    pattern: '\b(?:AKCp|cmVmdGtu)[A-Za-z0-9]{56,}'
    min_entropy: 3.0
    match: ['AKCp{alnum:60}']
    no_match: ['AKCp{alnum:3}']

  - id: SEC-DIGITALOCEAN-TOKEN
    family: secret
    severity: high
    title: DigitalOcean token
    reason: This is a DigitalOcean token.
    pattern: '\bdo[opr]_v1_[0-9a-f]{60,}'
    match: ['dop_v1_{hex:64}']
    no_match: ['dop_v1_{hex:3}']

  - id: SEC-HEROKU-KEY
    family: secret
    severity: high
    title: Heroku key
    reason: This is a Heroku key.
    pattern: '\bHRKU-[A-Za-z0-9_-]{36,}'
    match: ['HRKU-{alnum:40}']
    no_match: ['HRKU-{alnum:3}']

  - id: SEC-NETLIFY-TOKEN
    family: secret
    severity: high
    title: Netlify token
    reason: This is a Netlify token.
    pattern: '\bnf[pcoub]_[A-Za-z0-9]{32,}'
    min_entropy: 3.0
    match: ['nfp_{alnum:36}']
    no_match: ['nfp_{alnum:3}']

  - id: SEC-VERCEL-TOKEN
    family: secret
    severity: high
    title: Vercel token
    reason: This is a Vercel token.
    pattern: '\bvc[pkiar]_[A-Za-z0-9]{24,}'
    min_entropy: 3.0
    match: ['vcp_{alnum:28}']
    no_match: ['vcp_{alnum:3}']

  - id: SEC-RENDER-KEY
    family: secret
    severity: high
    title: Render key
    reason: This is a Render key.
    pattern: '\brnd_[A-Za-z0-9]{26,}'
    min_entropy: 3.0
    match: ['rnd_{alnum:30}']
    no_match: ['rnd_{alnum:3}']

  - id: SEC-SUPABASE-TOKEN
    family: secret
    severity: high
    title: Supabase secret
    reason: This is a Supabase secret.
    pattern: '\b(?:sbp_|sb_secret_)[A-Za-z0-9_-]{30,}'
    match: ['sb_secret_{alnum:34}']
    no_match: ['sb_secret_{alnum:3}']

  - id: SEC-NEON-KEY
    family: secret
    severity: high
    title: Neon key
    reason: This is a Neon key.
    pattern: '\bnapi_[A-Za-z0-9]{60,}'
    match: ['napi_{alnum:64}']
    no_match: ['napi_{alnum:3}']

  - id: SEC-DATABRICKS-TOKEN
    family: secret
    severity: high
    title: Databricks token
    reason: This is a Databricks token.
    pattern: '\bdapi[0-9a-f]{32,}'
    match: ['dapi{hex:36}']
    no_match: ['dapi{hex:3}']

  - id: SEC-PULUMI-TOKEN
    family: secret
    severity: high
    title: Pulumi token
    reason: This is a Pulumi token.
    pattern: '\bpul-[0-9a-f]{40,}'
    match: ['pul-{hex:44}']
    no_match: ['pul-{hex:3}']

  - id: SEC-OPENSHIFT-TOKEN
    family: secret
    severity: high
    title: OpenShift token
    reason: This is an OpenShift token.
    pattern: '\bsha256~[A-Za-z0-9_-]{43,}'
    match: ['sha256~{alnum:47}']
    no_match: ['sha256~{alnum:3}']

  - id: SEC-YANDEX-KEY
    family: secret
    severity: high
    title: Yandex Cloud key
    reason: This is a Yandex Cloud key.
    pattern: '\bAQVN[A-Za-z0-9_-]{35,}'
    min_entropy: 3.0
    match: ['AQVN{alnum:39}']
    no_match: ['AQVN{alnum:3}']

  - id: SEC-CLOUDFLARE-ORIGIN-KEY
    family: secret
    severity: high
    title: Cloudflare origin key
    reason: This is a Cloudflare origin key.
    pattern: '\bv1\.0-[0-9a-f]{24}-[0-9a-f]{140,}'
    match: ['v1.0-{hex:24}-{hex:144}']
    no_match: ['v1.0-{hex:3}-{hex:3}']

  - id: SEC-LINEAR-KEY
    family: secret
    severity: high
    title: Linear key
    reason: This is a Linear key.
    pattern: '\blin_(?:api|oauth)_[A-Za-z0-9]{40,}'
    match: ['lin_api_{alnum:44}']
    no_match: ['lin_api_{alnum:3}']

  - id: SEC-FIGMA-TOKEN
    family: secret
    severity: high
    title: Figma token
    reason: This is a Figma token.
    pattern: '\bfigd_[A-Za-z0-9_-]{36,}'
    match: ['figd_{alnum:40}']
    no_match: ['figd_{alnum:3}']

  - id: SEC-BUILDKITE-TOKEN
    family: secret
    severity: high
    title: Buildkite token
    reason: This is a Buildkite token.
    pattern: '\bbk[ua]a_[0-9a-f]{40,}'
    match: ['bkua_{hex:44}']
    no_match: ['bkua_{hex:3}']

  - id: SEC-SONAR-TOKEN
    family: secret
    severity: high
    title: SonarQube token
    reason: This is a SonarQube token.
    pattern: '\bsq[upa]_[0-9a-f]{40,}'
    match: ['squ_{hex:44}']
    no_match: ['squ_{hex:3}']

  - id: SEC-SOURCEGRAPH-TOKEN
    family: secret
    severity: high
    title: Sourcegraph token
    reason: This is a Sourcegraph token.
    pattern: '\bsgp_[A-Za-z0-9_-]{40,}'
    min_entropy: 3.0
    match: ['sgp_{alnum:44}']
    no_match: ['sgp_{alnum:3}']

  - id: SEC-POSTHOG-KEY
    family: secret
    severity: high
    title: PostHog personal key
    reason: This is a PostHog personal key.
    pattern: '\bphx_[A-Za-z0-9]{40,}'
    min_entropy: 3.0
    match: ['phx_{alnum:44}']
    no_match: ['phx_{alnum:3}']

  - id: SEC-PREFECT-KEY
    family: secret
    severity: high
    title: Prefect key
    reason: This is a Prefect key.
    pattern: '\bpn[ub]_[A-Za-z0-9]{36,}'
    min_entropy: 3.0
    match: ['pnu_{alnum:40}']
    no_match: ['pnu_{alnum:3}']

  - id: SEC-README-KEY
    family: secret
    severity: high
    title: ReadMe key
    reason: This is a ReadMe key.
    pattern: '\brdme_[A-Za-z0-9]{66,}'
    match: ['rdme_{alnum:70}']
    no_match: ['rdme_{alnum:3}']

  - id: SEC-BREVO-KEY
    family: secret
    severity: high
    title: Brevo key
    reason: This is a Brevo key.
    pattern: '\bxkeysib-[A-Za-z0-9_-]{64,}'
    match: ['xkeysib-{alnum:68}']
    no_match: ['xkeysib-{alnum:3}']

  - id: SEC-EASYPOST-KEY
    family: secret
    severity: high
    title: EasyPost key
    reason: This is an EasyPost key.
    pattern: '\bEZ[AT]K[A-Za-z0-9]{54,}'
    min_entropy: 3.0
    match: ['EZAK{alnum:58}']
    no_match: ['EZAK{alnum:3}']

  - id: SEC-SHIPPO-TOKEN
    family: secret
    severity: high
    title: Shippo token
    reason: This is a Shippo token.
    pattern: '\bshippo_(?:live|test)_[0-9a-f]{40,}'
    match: ['shippo_live_{hex:44}']
    no_match: ['shippo_live_{hex:3}']

  - id: SEC-DUFFEL-TOKEN
    family: secret
    severity: high
    title: Duffel token
    reason: This is a Duffel token.
    pattern: '\bduffel_(?:live|test)_[A-Za-z0-9_-]{43,}'
    match: ['duffel_live_{alnum:47}']
    no_match: ['duffel_live_{alnum:3}']

  - id: SEC-FLUTTERWAVE-KEY
    family: secret
    severity: high
    title: Flutterwave secret key
    reason: This is a Flutterwave secret key.
    pattern: '\bFLWSECK(?:_TEST)?-[0-9a-f]{32,}'
    match: ['FLWSECK-{hex:36}']
    no_match: ['FLWSECK-{hex:3}']

  - id: SEC-TYPEFORM-TOKEN
    family: secret
    severity: high
    title: Typeform token
    reason: This is a Typeform token.
    pattern: '\btfp_[A-Za-z0-9_-]{50,}'
    min_entropy: 3.0
    match: ['tfp_{alnum:54}']
    no_match: ['tfp_{alnum:3}']

  - id: SEC-CONTENTFUL-TOKEN
    family: secret
    severity: high
    title: Contentful token
    reason: This is a Contentful token.
    pattern: '\bCFPAT-[A-Za-z0-9_-]{43,}'
    match: ['CFPAT-{alnum:47}']
    no_match: ['CFPAT-{alnum:3}']

  - id: SEC-FRAMEIO-TOKEN
    family: secret
    severity: high
    title: Frame.io token
    reason: This is a Frame.io token.
    pattern: '\bfio-u-[A-Za-z0-9_-]{60,}'
    match: ['fio-u-{alnum:64}']
    no_match: ['fio-u-{alnum:3}']

  - id: SEC-ADOBE-SECRET
    family: secret
    severity: high
    title: Adobe client secret
    reason: This is an Adobe client secret.
    pattern: '\bp8e-[A-Za-z0-9_-]{32,}'
    min_entropy: 3.0
    match: ['p8e-{alnum:36}']
    no_match: ['p8e-{alnum:3}']

  - id: SEC-ONEPASSWORD-TOKEN
    family: secret
    severity: high
    title: 1Password service token
    reason: This is a 1Password service token.
    pattern: '\bops_eyJ[A-Za-z0-9+/]{100,}={0,2}'
    match: ['ops_eyJ{alnum:104}']
    no_match: ['ops_eyJ{alnum:3}']

  - id: SEC-INFRACOST-KEY
    family: secret
    severity: high
    title: Infracost key
    reason: This is an Infracost key.
    pattern: '\bico-[A-Za-z0-9]{32,}'
    min_entropy: 3.0
    match: ['ico-{alnum:36}']
    no_match: ['ico-{alnum:3}']

  - id: SEC-APIFY-TOKEN
    family: secret
    severity: high
    title: Apify token
    reason: This is an Apify token.
    pattern: '\bapify_api_[A-Za-z0-9]{36,}'
    match: ['apify_api_{alnum:40}']
    no_match: ['apify_api_{alnum:3}']

  - id: SEC-JWT
    family: secret
    severity: high
    title: JSON web token
    reason: This is a JSON web token.
    pattern: '\beyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{16,}'
    unless: eyJzdWIiOiIxMjM0NTY3ODkw
    match: ['eyJhbGci{alnum:20}.eyJzdWIi{alnum:40}.{alnum:43}']
    no_match:
      - eyJhbGci{alnum:20}.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9l{alnum:9}.{alnum:43}

  - id: SEC-SERVICE-TOKEN
    family: secret
    severity: high
    title: Secret token of a service
    reason: This has the prefix and the shape of a service's secret token.
    pattern:
      - '\b[a-z]+[_-](?:live|prod|sk|pat|secret|api|key|token)[_-][A-Za-z0-9]{24,}\b'
      - '\b(?:sk-|cf(?:[au]t|k)_|wandb_v1_|jina_|e2b_|mlsn\.|xsmtpsib-|SWMTKN-1-|xox[cd]-|amzn1\.oa2-cs\.v1\.|amzn\.mws\.|access-(?:sandbox|production)-|bedrock-api-key-|Atz[ar]\|)[\w%-]{28,}'
      - '\b(?:AVNS_[\w-]{16,}|sk_[A-Za-z0-9]{32,47}\b|npg_[A-Za-z0-9]{12,}|[xyz]prv[A-Za-z0-9]{100,}|[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{26})'
      - 'hooks\.zapier\.com/hooks/catch/\d+/(\w{6,})'
    min_entropy: 3.2
    unless: '\b(?:pk|pub|public|publishable|cache|idempotency)[_-]\w+$|\bsk[_-](?:live|test|prod|proj|svcacct|admin|None|ant|or)[_-]|\bsk-[A-Za-z0-9]{32,}$|\b(?:rk|lin|apify|shippo|duffel|sb|dckr|github)_\w+$'
    match: ['acme_live_{alnum:32}', 'sk-lf-{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}', 'SWMTKN-1-{lower:50}-{lower:25}']
    no_match: ['pk_live_{alnum:24}', sk-learn-compatible-estimator-interface, get_api_ResponseHeadersFromRequest]

  - id: SEC-BARE-PRIVATE-KEY
    family: secret
    severity: high
    title: Private key without its header
    reason: This is a private key.
    pattern:
      - '[\"''=>]((?:MII[\w+/]{3}IBA(?:AK[BC]|DANBgkqhkiG9w0BAQEFAAS)|MHcCAQEEI|MIGHAgEAMBMG|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE)[A-Za-z0-9+/]{48,}={0,2})'
      - '\"(?:kty|crv)\": ?\"[\w-]+\",[^{}\x00]*?\"[dk]\": ?\"([\w-]{22,})\"'
      - '\"[dk]\": ?\"([\w-]{22,})\",[^{}\x00]*?\"kty\":'
      - '\"(?:p|q|dp|dq|qi)\": ?\"([\w-]{170,})\"'
    match: ['der = "MC4CAQAwBQYDK2V{alnum:49}"', '{"kty": "oct", "k": "{alnum:43}"}']
    no_match: ['der = "MCowBQYDK2VwAyEA{alnum:44}"', '{"kty": "EC", "x": "{alnum:43}"}']

  - id: SEC-KUBERNETES-SECRET
    family: secret
    severity: high
    title: Secret from a Kubernetes manifest
    reason: This is a value of a Kubernetes Secret.
    pattern:
      - '\bkind: Secret\r?\n(?:[^-\x00][^\n]*\n)*? *(?:stringD|d)ata:\r?\n( [^\n]*(?:\n [^\n]*)*)'
      - '\bdata:\r?\n((?: +[\w.-]+: [^\n]*\n)+?)(?: *immutable: \w+\r?\n)? *kind: Secret\b'
      - '\"kind\": ?\"Secret\",[^\x00]*?\"(?:stringD|d)ata\": ?\{([^{}]*)\}'
      - '\"data\": ?\{([^{}]*)\},\s*\"kind\": ?\"Secret\"'
    each: '(?m):[ \t]*[\"'']?([\w+/!@#%^&*-]{8,}={0,2})(?:[\"'']|\r?$)'
    min_entropy: 2.5
    unless: '\bkind\"?: ?\"?(?:[A-RT-Z]|S[^e]|Se[^c])'
    match: ["kind: Secret\ndata:\n  smtp: {alnum:22}==", '{"data": {"smtp": "{alnum:24}"}, "kind": "Secret"}']
    no_match: ["kind: Secret\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  build: {alnum:24}"]

  - id: SEC-URL-PASSWORD
    family: secret
    severity: high
    title: Password in a URL
    reason: This is a password in a URL.
    pattern:
      - '(?&scheme)[^\s:/\"''\x00]{0,64}:([^\s/@\"''`\x00]{5,})@[\w\[]'
      - '\w:([^\s:/@\"''`\x00]{5,})@(?:tcp|unix)\('
      - '(?:\bsqlplus (?:-\w+ )*|jdbc:oracle:\w+:)\w+/([^\s/@\"''`\x00]{5,})@[\w/]'
    unless: '[:/](?:(?&usual_password)|[a-z_-]{1,10}|x-oauth-basic|(?i:(?:api|access|auth|app|master)_?(?:key|token|secret|id)))@(?:.|\w+\()$'
    match: ['postgres://app:{alnum:14}@db.internal/shop', 'app:{alnum:14}@tcp(db)/shop']
    no_match:
      - postgres://user:password@localhost/db
      - https://example.com:8080/a@b
      - redis://:${PASSWORD}@cache

  - id: SEC-URL-TOKEN
    family: secret
    severity: high
    title: Secret token in a URL
    reason: This is a token that stands as a URL's user.
    pattern: '(?&scheme)([\w-]{20,})(?::(?:x-oauth-basic|x|api_token)?)?@[\w.-]+(?:/\d+\b)?'
    min_entropy: 3.0
    # The key in a Sentry address is public.
    unless: 'sentry|/\d+$'
    match: ['https://{hex:40}@git.example.com/a.git']
    no_match: ['https://continuous-integration-bot@git.example.com/a.git']

  - id: SEC-AUTHORIZATION-HEADER
    family: secret
    severity: high
    title: Credential in a header
    reason: This is a credential in a header.
    pattern:
      - '(?i)\bauthorization[\"''\]]{0,2}\s?(?:[:=,]|=>)\s{0,2}[\"'']?(?:(?:basic|token|api-?key|bot|ssws|key|oauth|splunk|ntlm|negotiate)\s)?([\w.~+/=-]{16,})(?:[^\w.~+/=( -]| [^A-Z]|$)'
      - '(?i)\bbearer\s([\w.~+/=|-]{20,})'
      - '\bBasic ([I-Za-f][A-Za-z0-9+/]{13,}={0,2})'
      - '(?i)\bcookie[\"'']?: ?(?:[^\n\x00]*?[ ;\"''_.-])??(?:(?:php|j)?sess(?:ion)?(?:_?id)?|sid|auth|jwt)=([\w%.+/=-]{16,})'
    min_entropy: 3.3
    unless: QWxhZGRpbjpvcGVuIHNlc2FtZQ|dXNlcjpwYXNz|dXNlcm5hbWU6cGFzc3dvcmQ|eyJzdWIiOiIxMjM0NTY3ODkw|AWS4-HMAC
    match: ['Authorization: Bearer {alnum:40}', '''Authorization'': ''Basic {alnum:30}==''']
    no_match: ['Authorization: Bearer $TOKEN', 'Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE']

  - id: SEC-COMMAND-PASSWORD
    family: secret
    severity: high
    title: Password on a command line
    reason: This is a password on a command line.
    pattern:
      - '\b(?:curl|wget)\s[^\n]*?\s(?:-u|--user)[ =]?[\"'']?[\w.@-]+:([^\s\"''\x00]{6,})'
      - '\bcurl\s(?:-u|--user)[ =]?[\"'']?[\w.@-]+:([^\s\"''\x00]{6,})'
      - '\bcurl\s(?:[^\n]*?\s)?(?:-u|--user)[ =]?[\"'']?([\w-]{20,}):[\s\"'']'
      - '\b(?:mysql\w*|mariadb)\s(?:[^\n]*?\s)?-p[\"'']?([^\s\"''\x00]{6,})'
      - '(?:\bsshpass -p ?|--(?:[a-z]+-)?(?:password|passphrase|token|api-key|secret|secret-key) | -(?:store|key)pass | -pass(?:in|out)? pass:|ConvertTo-SecureString (?:-String )?)[\"'']?([^\s\"''\x00]{6,})'
      - '\b(?:(?:(?:docker|podman|az|registry|oc|cf) login|mongo(?:sh|dump|restore)?)(?: [^\n|;&]*?)? -p|redis-cli(?: [^\n|;&]*?)? -a|sqlcmd(?: [^\n|;&]*?)? -P|ldap[a-z]+(?: [^\n|;&]*?)? -w) [\"'']?([^\s\"''\x00]{6,})'
      - '(?i)\b(?:identified (?:with \w+ )?by|(?:with|login|encrypted) password) ''([^\s''\x00]{6,})'''
    min_entropy: 2.5
    unless: (?&not_a_secret)
    match: ['mysql -u root -p{alnum:12} shop', 'curl -u bob:{alnum:14} https://example.com']
    no_match: [mysql -u root -p shop, 'curl -u user:password https://example.com']

  - id: SEC-NETRC-PASSWORD
    family: secret
    severity: high
    title: Password in a netrc or pgpass file
    reason: This is a password in a netrc or pgpass file.
    pattern:
      - '\blogin\s+\S+\s+password\s+([^\s\x00]{6,})'
      - '[\w*]:[56]43\d:[\w*-]+:[\w.@*-]+:([^\s:\x00]{6,})(?&line_end)'
    min_entropy: 2.5
    match: ['machine a login bob password {alnum:14}', 'db:5432:shop:app:{alnum:14}']
    no_match: [the login and password fields]

  - id: SEC-ASSIGNED-SECRET
    family: secret
    severity: medium
    title: Secret assigned to a name
    reason: 'This looks like a secret: a random value assigned to a name such as token or key.'
    pattern:
      - '(?i)«»(?&secret_name)(?&given)(?&quote)([^\s\"''`\x00]{12,})[\"''`]'
      - '(?i)«»(?&secret_name)(?:(?&assigned)([\w+/~.-]{14,}={0,2})(?:[\s,;&<\"''`\]}\x00]|$)|(?&wrapped)([\w+/~.-]{14,}={0,2})(?&line_end))'
      - '(?i)(?&secret_name)\n\x00\n([\w+/~.=-]{16,})(?:\n\x00|$)'
    min_entropy: 3.0
    unless: '(?&not_a_secret)|(?&unset)'
    match:
      - api_key = "{alnum:32}"
      - SECRET_KEY={hex:40}
      - https://a.test/?access_token={alnum:30}&b=1
      - "const apiKey =\n  \"{alnum:40}\";"
      - "- name: API_KEY\n  value: {hex:32}"
    no_match:
      - api_key = "your-api-key-here"
      - token = self.next_token_in_stream
      - 'secret: "database-credentials"'
      - token = os.environ['API_TOKEN']
      - next_page_token = "{alnum:32}"
      - '"token": "0x{hex:40}"'
      - '"apiKey": "API-Schlüssel"'

  - id: SEC-ASSIGNED-PASSWORD
    family: secret
    severity: medium
    title: Password assigned to a name
    reason: This looks like a password assigned to a name.
    pattern:
      - '(?i)«»(?:(?&password_name)(?&given)|passw(?:or)?d(?:\(|[\"''], ?))[bur@]?(?:\"((?:[^\s\"\\\x00]|\\[^\s\x00]){8,})\"|[''`]([^\s''`\x00]{8,})[''`])'
      - '(?i)«»(?&password_name)(?:(?&assigned)([^\s\"''`,;<>()\[\]{}\x00]{8,})(?:[\s;<\"''`}\x00]|\]\]|$)|(?&wrapped)([\w+/~.#!@$%^&*-]{8,}={0,2})(?&line_end))'
      - '(?i)passw(?:or)?d\n\x00\n([^\s\x00]{8,})(?:\n\x00|$)'
      - '(?:(?i:auth ?= ?|basic_?auth|credentials?|\.login)\(|getConnection\([^,\n]+, ?)[\"''][\w.@-]+[\"''], ?[\"'']([^\s\"''\x00]{8,})[\"'']\)'
      - '(?i)\bpassword(?: for [\w.@-]+)? (?:is|was|to):? [\"''`]?([^\s\"''`\x00]{7,}[^\s\"''`,.;)\x00])'
      - '(?i)\| password +\| +`?([^\s|`\x00]{8,})`? +\|'
    min_entropy: 2.7
    unless:
      - '[\"''=: ](?&usual_password)[!\d]*[\"''\s;]?\)?$|(?&unset)|://(?:\w+:)?password[:>]|_password\([\"''][a-z]+\d?[\"'']$'
      - '(?i) (?:is|was|to):? \W?[a-z_.()/*-]+$'
      - '\$(?:2[aby]|argon2\w*|[156y])\$|pbkdf2|\b(?:OLD)?PWD=/'
    match:
      - password = "{alnum:12}9!"
      - DB_PASSWORD={alnum:16}7
      - Server=a;Password={alnum:12}4;
      - "password: >-\n  {alnum:19}7\n"
      - '{"env":"PORT=80\nREDIS_PASS={alnum:19}7\nMODE=prod"}'
    no_match:
      - password = "password123"
      - password = form.cleaned_password
      - 'password: ${DB_PASSWORD}'
      - password = "correct"
      - '"password": "Contraseña"'

  - id: SEC-NAMED-SECRET
    family: secret
    severity: medium
    title: Secret beside its name
    reason: 'This looks like a secret: a random value beside a name such as password or key.'
    pattern:
      - '(?i)«»(?:(?&secret_name)|passw(?:or)?d|passphrase|[_-]pass|psk|(?&other_name))(?:(?:[\"'']?,\s?|[ \t]{1,4}|\s?:\s?&(?:''static )?\w+\s?=\s?|\()[\"'']([^\s\"''\x00]{12,})[\"'']|(?:[ \t]+is:?[ \t]+|[ \t]+|=base64:|-data:\s)([\w+/#!@$%^&*=-]{12,})(?:[\s,;.\x00]|$))'
      # Only what the two rules above leave, since each match costs time.
      - '(?i)«»(?&other_name)(?:(?:\s?(?::\s?\w+\s?)?=\s?|[\"'']\s+value=|[\"'']?\s+value:\s?)[\"'']([^\s\"''\x00]{12,})[\"'']|(?:=|[\"'']?\s+value:\s)([\w+/#!@$%^&*=-]{12,})(?:[\s,;.\x00]|$))'
      - '(?i)«»(?&secret_name)(?:=|[\"'']?\s+value:\s)([\w+/-]{12,13}|[\w+/=-]*(?:[#!@$%^&*]|=[\w+/-])[\w+/#!@$%^&*=-]*)(?:[\s,;.\x00]|$)|(?:passw(?:or)?d|passphrase|[_-]pass)=([\w+/#!@$%^&*=-]{12,}),'
      - '\bkey(?:-data)?\s?[=:]\s?[\"'']?(?:([0-9a-f]{32,64})[\"'']|(LS0tLS1CRUdJTi[\w+/=]{60,}))'
      - '(?i)\bvalue\"?: ?[\"'']?([\w+/#!@$%^&*=.-]{12,})[\"'']?,?\n?[ \t]*\"?(?:name|key)\"?: ?[\"'']?[\w.-]*(?:password|secret|token|api_?key)\b'
      - '_(?:KEY|SALT)'', +''([^''\n\x00]{48,})'' ?\);'
    min_entropy: 3.2
    unless:
      - '(?&not_a_secret)|(?i:cache|public|sort|primary|object)[_.-]?(?i:key)|[a-z_-]{12}[\"''\s,;.]?$'
      # The next field of a query is no part of it.
      - '(?:token|key|secret)=[\w.-]{14,}&\w+='
    match:
      - define('JWT_SECRET', '{alnum:16}1');
      - my api key is {alnum:36}, why?
      - login(key="{hex:40}")
    no_match: [the token is invalidated afterwards, password requirements_checker]

  - id: SEC-RANDOM-KEY
    family: secret
    severity: medium
    title: Secret under a name of its own
    reason: 'This looks like a secret: a long random value under a name that hints at one.'
    pattern: '(?i)«»(?:key|[_.-]pat|auth|salt|pepper|hmac|jwt|creds|(?:secret|token|password|api_?key)[\w.-]+)(?&assigned)(?&quote)?([\w+/-]{20,}={0,2})(?:[\s,;&<\"''`\x00]|$)'
    min_entropy: 3.3
    unless:
      - '(?&not_a_secret)|(?i:(?&secret_name))(?&assigned)(?&quote)?[\w+/=-]+\W?$'
      - '(?i)(?:cache|pub|public|publishable|site|host|sort|primary|foreign|partition|row|range|object|s3|file|blob|storage|idempoten\w+|dedup\w*|routing|lookup|index|hash|map|group|item|node|react|message|translation|query|issue|project|verify\w*|gpg|pgp|ssh|socket|mon|hot|tur)[_.-]?key|\bcache\s(?:\w+\s){0,4}keys?:'
      - '(?i)(?:id|ids|hash|sha\d*|md5|digest|sum|name|path|file|dir|ur[il]|arn|ref|addr|address|mint|account|contract|program|type|version|rev|revision|commit|fingerprint|thumbprint|etag|izer\w*|\.[a-z]{1,4})(?&assigned)(?&quote)?[\w+/=-]+\W?$'
      # Without a digit it is a name. A bare `key` is often an id, and these prefixes are of public keys.
      - '[\s\"''`=:>](?:[A-Za-z_/-]+|(?:[A-Z][a-z]{3,}\w{0,3}){3,})\W?$|(?i:(?:^|[^\w.-])key\W+(?:value\W+)?[0-9a-f-]+\W?$)|\W(?:MII|MFkw|MCow|MIGf|AAAA|phc_|pk[_.-])[\w+/=-]+\W?$'
    match: ['DATADOG_KEY={hex:32}', 'GITHUB_TOKEN_FOR_CI={alnum:31}7']
    no_match: ['cache_key = "{hex:32}"', 'Cache saved with key: Linux-{hex:64}', 'token_hash = "{hex:64}"', 'key: "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}"']
