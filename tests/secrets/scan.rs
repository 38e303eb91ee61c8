//! Token shapes that the scan knows with no help from a name.

use replay_runtime::{ErrorKind, Mode, Response};
use serde_json::json;

use crate::record_without_leaking;
use crate::support::codings::{CODINGS, encode};
use crate::support::messages::{EVENTS, chunked, get, ok, plain, post, typed};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, github, jwt, private_key, shaped};

const VENDORS: &[(&str, &[&str])] = &[
    ("Airtable", &["pat<alnum:14>.<hex:64>"]),
    (
        "Anthropic",
        &["sk-ant-api03-<url:93>AA", "sk-ant-admin01-<url:93>AA"],
    ),
    ("Atlassian", &["ATATT3xFfGF0<url:171>=<upper:8>"]),
    ("AWS", &["AKIA<base32:16>", "ASIA<base32:16>"]),
    (
        "Bedrock",
        &["ABSK<base64:127>=", "bedrock-api-key-<base64:400>"],
    ),
    ("Brevo", &["xkeysib-<hex:64>-<alnum:16>"]),
    ("Cargo registry", &["cio<alnum:32>"]),
    ("Databricks", &["dapi<hex:32>"]),
    ("DigitalOcean", &["dop_v1_<hex:64>", "doo_v1_<hex:64>"]),
    (
        "Discord",
        &[
            "https://discordapp.com/api/webhooks/<digit:18>/<url:68>",
            "https://discord.com/api/v10/webhooks/<digit:19>/<url:68>",
        ],
    ),
    ("Discord bot", &["MT<alnum:24>.G<url:5>.<url:37>a"]),
    ("Artifactory", &["AKCp8<alnum:68>"]),
    ("Cerebras", &["csk-<alnum:48>"]),
    (
        "HubSpot",
        &["pat-na1-<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>"],
    ),
    ("LangSmith", &["lsv2_pt_<hex:32>_<hex:10>"]),
    ("NATS", &["SUA<base32:55>"]),
    ("Neon", &["napi_<alnum:64>"]),
    ("NVIDIA", &["nvapi-<url:64>"]),
    ("Pinecone", &["pcsk_<alnum:6>_<alnum:62>"]),
    ("PostHog", &["phx_<alnum:47>"]),
    ("Resend", &["re_<alnum:8>_<alnum:24>"]),
    ("SonarQube", &["squ_<hex:40>"]),
    ("Tavily", &["tvly-dev-<alnum:32>"]),
    ("Docker", &["dckr_pat_<url:27>"]),
    ("Doppler", &["dp.pt.<alnum:43>", "dp.st.dev.<alnum:43>"]),
    ("Entra", &["<alnum:3>8Q~<url:33>a", "<alnum:3>7Q~<url:30>a"]),
    ("Figma", &["figd_<url:40>"]),
    ("Fly", &["FlyV1 fm2_<base64:600>", "fm1r_<base64:200>"]),
    (
        "GitHub",
        &[
            "ghp_<alnum:36>",
            "gho_<alnum:36>",
            "ghs_<alnum:36>",
            "ghr_<alnum:76>",
            "github_pat_<alnum:22>_<alnum:59>",
        ],
    ),
    (
        "GitLab",
        &[
            "glpat-<url:20>",
            "glrt-<url:20>",
            "gldt-<url:20>",
            "glagent-<url:50>",
        ],
    ),
    (
        "Google",
        &[
            "AIzaSy<url:33>",
            "ya29.a0<url:160>",
            "ya29.d.<url:4000>",
            "GOCSPX-<url:28>",
            "1//0<url:99>",
        ],
    ),
    ("Grafana", &["glsa_<alnum:32>_<hex:8>"]),
    ("Groq", &["gsk_<alnum:52>"]),
    (
        "HashiCorp",
        &["hvs.CAES<url:91>", "<alnum:14>.atlasv1.<alnum:67>"],
    ),
    ("Hugging Face", &["hf_<alpha:34>"]),
    ("Linear", &["lin_api_<alnum:40>"]),
    ("Mailchimp", &["<hex:32>-us14"]),
    ("Netlify", &["nfp_<alnum:36>"]),
    ("New Relic", &["NRAK-<upper:27>"]),
    ("Notion", &["ntn_<digit:11><alnum:35>"]),
    ("npm", &["npm_<alnum:36>"]),
    (
        "OpenAI",
        &[
            "sk-<alnum:20>T3BlbkFJ<alnum:20>",
            "sk-proj-<url:74>T3BlbkFJ<url:74>",
            "sk-svcacct-<url:74>T3BlbkFJ<url:74>",
        ],
    ),
    ("OpenRouter", &["sk-or-v1-<hex:64>"]),
    ("Perplexity", &["pplx-<alnum:48>"]),
    (
        "PlanetScale",
        &["pscale_tkn_<url:43>", "pscale_pw_<url:43>"],
    ),
    ("Postman", &["PMAK-<hex:24>-<hex:34>"]),
    ("Pulumi", &["pul-<hex:40>"]),
    ("PyPI", &["pypi-AgEIcHlwaS5vcmc<url:150>"]),
    ("Replicate", &["r8_<alnum:37>"]),
    ("RubyGems", &["rubygems_<hex:48>"]),
    ("SendGrid", &["SG.<url:22>.<url:43>"]),
    ("Sentry", &["sntryu_<hex:64>"]),
    ("Shopify", &["shpat_<hex:32>", "shpss_<hex:32>"]),
    (
        "Slack",
        &[
            "xoxc-<digit:13>-<digit:13>-<digit:13>-<hex:64>",
            "xoxb-<digit:13>-<digit:13>-<alnum:24>",
            "xoxp-<digit:12>-<digit:12>-<digit:13>-<hex:32>",
        ],
    ),
    (
        "Slack",
        &[
            "xapp-1-A<upper:10>-<digit:13>-<hex:64>",
            "https://hooks.slack.com/services/T<upper:10>/B<upper:10>/<alnum:24>",
        ],
    ),
    (
        "Square",
        &[
            "sq0atp-<url:22>",
            "sq0csp-<url:43>",
            "EAAA<url:60>",
            "EQAA<url:60>",
        ],
    ),
    (
        "Stripe",
        &[
            "sk_live_<alnum:24>",
            "sk_live_51<alnum:97>",
            "sk_test_51<alnum:97>",
            "rk_live_51<alnum:97>",
            "whsec_<alnum:32>",
        ],
    ),
    ("Supabase", &["sbp_<hex:40>"]),
    ("Telegram", &["<digit:10>:AA<url:33>"]),
    ("xAI", &["xai-<alnum:80>"]),
];

fn is_refused(response: Response) -> bool {
    let tape = Tape::new();
    let verdict = tape.play(Mode::Record, [(get("/"), response)]).verdict;
    verdict.is_err_and(|error| error.kind() == ErrorKind::Secret) && tape.is_blank()
}

#[test]
fn every_vendors_token_stops_the_write() {
    let shapes = VENDORS
        .iter()
        .flat_map(|(vendor, shapes)| shapes.iter().map(move |shape| (vendor, shape)));
    let slips_through = |token: String| {
        !is_refused(ok(json!({"note": token}))) || !is_refused(plain(format!("K={token}\n")))
    };
    let missed: Vec<_> = shapes
        .filter(|(_, shape)| (0..8).any(|seed| slips_through(shaped(shape, seed))))
        .collect();
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn private_keys_stop_the_write() {
    for label in ["", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED "] {
        assert!(
            is_refused(plain(private_key(label))) && is_refused(ok(json!([private_key(label)]))),
            "{label}"
        );
    }
    assert!(is_refused(plain(
        private_key("PGP ").replace("KEY-", "KEY BLOCK-")
    )));
}

#[test]
fn a_jwt_that_no_rule_names_is_not_stored() {
    let token = jwt(r#"{"sub":"robot-17"}"#);
    record_without_leaking(
        [(get("/"), plain(format!("use {token} now")))],
        token.rsplit('.').next().unwrap(),
        "a JWT",
    );
}

#[test]
fn the_report_names_the_place_and_the_fix_but_never_the_value() {
    let token = github(1);
    for (request, response, selector) in [
        (get("/"), ok(json!({"items": [{"note": token}]})), "note"),
        (
            get("/"),
            plain("").with_header("x-note", &token),
            "header:x-note",
        ),
        (
            get("/"),
            plain("").with_trailer("x-note", &token),
            "header:x-note",
        ),
        (
            get("/"),
            chunked(EVENTS, [format!("data: {}\n\n", json!({"note": token}))]),
            "$.note",
        ),
        (
            get("/").with_header("x-note", &token),
            plain(""),
            "header:x-note",
        ),
        (get(&format!("/?note={token}")), plain(""), "query:note"),
        (post("/", json!({"note": token})), plain(""), "$.note"),
    ] {
        let call = [(request, response)];
        let report = Tape::new()
            .play(Mode::Record, call.clone())
            .failed(ErrorKind::Secret);
        assert_hidden(&report, &token, "the report");
        assert_mentions(&report, &[selector]);

        // Each line that the report offers must work as it stands.
        let offered = |setting| {
            report
                .split_once(&format!("{setting} = [\""))
                .unwrap()
                .1
                .split('"')
                .next()
                .unwrap()
                .to_owned()
        };
        let (redact, public) = (offered("redact"), offered("public"));
        let redacting = Tape::new().with(move |b| b.redact([&redact]));
        redacting.record(call.clone());
        assert_hidden(redacting.contents(), &token, "the file");
        Tape::new().with(move |b| b.public([&public])).record(call);
    }
}

#[test]
fn a_token_is_found_behind_escapes_chunks_and_codings() {
    let token = github(1);
    assert!(
        is_refused(ok(format!(r#"{{"a":"line\n{token}"}}"#))),
        "after an escape"
    );
    assert!(
        is_refused(ok(format!(
            r#"{{"a":"{}"}}"#,
            token.replace('_', "\\u005f")
        ))),
        "with an escape"
    );
    assert!(is_refused(ok(json!({&token: 1}))), "as a key");
    assert!(
        is_refused(plain(format!("/cb?next=%2Fa%3Fk%3D{token}"))),
        "after a percent escape"
    );
    assert!(
        is_refused(chunked("text/plain", token.as_bytes().chunks(3))),
        "in pieces"
    );
    assert!(
        is_refused(typed(
            "application/octet-stream",
            [b"\xff\x00\x28", token.as_bytes(), b"\x00"].concat()
        )),
        "in binary"
    );
    assert!(
        is_refused(typed(
            "application/gzip",
            encode("gzip", format!("{token} ").repeat(9))
        )),
        "in a download"
    );
    for coding in CODINGS {
        let packed = typed("text/plain", encode(coding, format!("{token} ").repeat(9)));
        assert!(
            is_refused(packed.with_header("content-encoding", coding)),
            "{coding}"
        );
    }
}

#[test]
fn a_token_in_a_missed_call_is_not_shown() {
    let tape = crate::support::play::recorded([(post("/a", json!({"note": "x"})), plain(""))]);
    for request in [
        post("/a", json!({"note": github(1)})),
        get(&format!("/{}", github(1))),
        post("/a", json!({github(1): 1})),
    ] {
        assert_hidden(
            tape.replay([request]).failed(ErrorKind::Miss),
            &github(1),
            "the report",
        );
    }
}
