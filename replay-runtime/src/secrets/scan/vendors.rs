//! The forms of widely used services' tokens. Keys that are meant to be published, such as
//! `pk_live_…`, are absent.
//!
//! A token's form can decide whether a value is in a request's key, so each row is listed under
//! the editions of the rules that know it. A new row goes under a new edition, and then serves
//! only the scan.

use std::ops::RangeInclusive;

use crate::values::placeholder::jwt::is_base64url;
use Piece::{Before, Run, Text};

/// One form of token.
pub(crate) struct Vendor {
    pub(crate) editions: RangeInclusive<u8>,
    pub(crate) what: &'static str,
    pub(crate) prefix: &'static str,
    pub(crate) pieces: &'static [Piece],
}

/// A part of a token, after its prefix.
pub(crate) enum Piece {
    /// A test of the text before the prefix.
    Before(fn(&[u8]) -> bool),
    Text(&'static str),
    /// At least so many bytes of a class, and at most so many.
    Run(fn(u8) -> bool, usize, usize),
}

const ALNUM: fn(u8) -> bool = |byte| byte.is_ascii_alphanumeric();
const DIGIT: fn(u8) -> bool = |byte| byte.is_ascii_digit();
const HEX: fn(u8) -> bool = |byte| byte.is_ascii_hexdigit();
const UPPER: fn(u8) -> bool = |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit();
const WORD: fn(u8) -> bool = |byte| byte.is_ascii_alphanumeric() || byte == b'_';
const URL_SAFE: fn(u8) -> bool = is_base64url;
const BASE64: fn(u8) -> bool = |byte| is_base64url(byte) || matches!(byte, b'+' | b'/' | b'=');
const DOTTED: fn(u8) -> bool = |byte| is_base64url(byte) || matches!(byte, b'.' | b'~');

/// `cache-key-<md5>` is a name.
const NO_NAME: fn(&[u8]) -> bool = |before| !matches!(before, [.., b'-' | b'_' | b'.' | b':']);

macro_rules! vendors {
    ($($editions:ident { $($what:literal: $($prefix:literal)|+ => $pieces:expr;)* })*) => {
        &[$($($(Vendor {
            editions: $editions,
            what: $what,
            prefix: $prefix,
            pieces: &$pieces,
        },)+)*)*]
    };
}

const SINCE_1: RangeInclusive<u8> = 1..=u8::MAX;
const SINCE_2: RangeInclusive<u8> = 2..=u8::MAX;
const SINCE_3: RangeInclusive<u8> = 3..=u8::MAX;
const ONLY_IN_1: RangeInclusive<u8> = 1..=1;

pub(crate) const VENDORS: &[Vendor] = vendors! {
    SINCE_1 {
        "a 1Password token": "ops_eyJ" => [Run(BASE64, 60, 2000)];
        "an age secret key": "AGE-SECRET-KEY-1" => [Run(UPPER, 58, 58)];
        "an Airtable token": "pat" => [Run(ALNUM, 14, 14), Text("."), Run(HEX, 64, 64)];
        "an Alibaba Cloud key": "LTAI" => [Run(ALNUM, 12, 22)];
        "an Anthropic key": "sk-ant-" => [Run(URL_SAFE, 32, 300)];
        "an Atlassian token": "ATATT3" | "ATCTT3" => [Run(BASE64, 60, 300)];
        "an AWS access key": "AKIA" | "ASIA" | "ABIA" | "ACCA" => [Run(UPPER, 16, 16)];
        "an Azure storage key": "AccountKey=" => [Run(BASE64, 86, 88)];
        "a Brevo key": "xkeysib-" => [Run(HEX, 64, 64), Text("-"), Run(ALNUM, 16, 16)];
        "a Buildkite token": "bkua_" => [Run(ALNUM, 40, 60)];
        "a CircleCI token": "CCIPAT_" | "CCIPRJ_" => [Run(WORD, 40, 80)];
        "a Cargo registry token": "cio" => [Run(ALNUM, 32, 32)];
        "a Databricks token": "dapi" => [Run(HEX, 32, 32)];
        "a DigitalOcean token": "dop_v1_" | "doo_v1_" | "dor_v1_" => [Run(HEX, 64, 64)];
        "a Discord webhook": "discord.com/api/webhooks/"
            => [Run(DIGIT, 17, 20), Text("/"), Run(URL_SAFE, 60, 80)];
        "a Docker Hub token": "dckr_pat_" | "dckr_oat_" => [Run(URL_SAFE, 27, 40)];
        "a Doppler token": "dp.pt." | "dp.st." | "dp.sa." | "dp.ct." => [Run(DOTTED, 40, 100)];
        "a Dropbox token": "sl." => [Run(DOTTED, 130, 2000)];
        "a Figma token": "figd_" => [Run(URL_SAFE, 38, 60)];
        "a Fly.io token": "fo1_" => [Run(URL_SAFE, 43, 43)];
        "a GitHub token": "ghp_" | "gho_" | "ghu_" | "ghs_" | "ghr_" => [Run(ALNUM, 30, 255)];
        "a GitHub token": "github_pat_" => [Run(WORD, 50, 255)];
        "a GitLab token": "glpat-" | "gldt-" | "glrt-" | "glptt-" | "gloas-" | "glcbt-"
            => [Run(URL_SAFE, 20, 300)];
        "a Google API key": "AIza" => [Run(URL_SAFE, 35, 35)];
        "a Google OAuth secret": "GOCSPX-" => [Run(URL_SAFE, 24, 40)];
        "a Google OAuth token": "ya29." => [Run(DOTTED, 30, 2048)];
        "a Grafana token": "glsa_" => [Run(ALNUM, 32, 32), Text("_"), Run(HEX, 8, 8)];
        "a Grafana token": "glc_" => [Run(BASE64, 32, 400)];
        "a Groq key": "gsk_" => [Run(ALNUM, 48, 56)];
        "a HashiCorp Vault token": "hvs." | "hvb." | "hvr." => [Run(URL_SAFE, 24, 400)];
        "a Heroku key": "HRKU-" => [Run(URL_SAFE, 36, 80)];
        "a Hugging Face token": "hf_" | "api_org_" => [Run(ALNUM, 34, 40)];
        "a Linear key": "lin_api_" | "lin_oauth_" => [Run(ALNUM, 40, 64)];
        "a Mapbox secret token": "sk.eyJ" => [Run(DOTTED, 60, 400)];
        "a Netlify token": "nfp_" => [Run(ALNUM, 36, 36)];
        "a New Relic key": "NRAK-" => [Run(UPPER, 27, 27)];
        "a Notion token": "ntn_" | "secret_" => [Run(ALNUM, 43, 46)];
        "an npm token": "npm_" => [Run(ALNUM, 36, 36)];
        "a NuGet key": "oy2" => [Run(ALNUM, 43, 43)];
        "an OpenAI key": "sk-proj-" | "sk-svcacct-" | "sk-admin-" | "sk-None-"
            => [Run(URL_SAFE, 32, 300)];
        "an OpenAI key": "sk-" => [Run(ALNUM, 32, 51)];
        "an OpenRouter key": "sk-or-v1-" => [Run(HEX, 64, 64)];
        "a Perplexity key": "pplx-" => [Run(ALNUM, 48, 48)];
        "a PlanetScale token": "pscale_tkn_" | "pscale_pw_" | "pscale_oauth_"
            => [Run(DOTTED, 32, 64)];
        "a Postman key": "PMAK-" => [Run(HEX, 24, 24), Text("-"), Run(HEX, 34, 34)];
        "a Pulumi token": "pul-" => [Run(HEX, 40, 40)];
        "a PyPI token": "pypi-AgE" => [Run(URL_SAFE, 50, 1000)];
        "a Replicate token": "r8_" => [Run(ALNUM, 37, 37)];
        "a RubyGems key": "rubygems_" => [Run(HEX, 48, 48)];
        "a SendGrid key": "SG." => [Run(URL_SAFE, 22, 22), Text("."), Run(URL_SAFE, 43, 43)];
        "a Sentry token": "sntrys_" | "sntryu_" => [Run(BASE64, 60, 400)];
        "a Shopify token": "shpat_" | "shpca_" | "shppa_" | "shpss_" => [Run(HEX, 32, 32)];
        "a Slack token": "xoxb-" | "xoxp-" | "xoxa-" | "xoxr-" | "xoxs-" | "xoxe-" | "xapp-"
            => [Run(DIGIT, 1, 14), Run(URL_SAFE, 16, 250)];
        "a Slack webhook": "hooks.slack.com/services/T"
            => [Run(UPPER, 8, 12), Text("/B"), Run(UPPER, 8, 12), Text("/"), Run(ALNUM, 23, 25)];
        "a Square token": "sq0atp-" | "sq0csp-" => [Run(URL_SAFE, 22, 43)];
        "a Stripe key": "sk_live_" | "sk_test_" | "rk_live_" | "rk_test_" => [Run(ALNUM, 20, 250)];
        "a Stripe webhook secret": "whsec_" => [Run(BASE64, 32, 100)];
        "a Supabase key": "sbp_" => [Run(HEX, 40, 40)];
        "a Supabase key": "sb_secret_" => [Run(URL_SAFE, 24, 60)];
        "a Tailscale key": "tskey-" => [Run(URL_SAFE, 32, 100)];
        "a Telegram bot token": ":AA" => [Run(URL_SAFE, 33, 33)];
        "a Terraform Cloud token": ".atlasv1." => [Run(URL_SAFE, 60, 80)];
        "an xAI key": "xai-" => [Run(ALNUM, 80, 80)];
    }
    SINCE_2 {
        "an AWS Bedrock key": "ABSK" => [Run(BASE64, 100, 300)];
        "an AWS Bedrock key": "bedrock-api-key-" => [Run(BASE64, 60, 4000)];
        "a Discord webhook": "/webhooks/" => [Run(DIGIT, 17, 20), Text("/"), Run(URL_SAFE, 60, 80)];
        "a Fly.io token": "fm2_" | "fm1r_" | "fm1a_" => [Run(BASE64, 60, 4000)];
        "a GitLab token": "glagent-" | "glft-" | "glimt-" | "glsoat-" => [Run(URL_SAFE, 20, 300)];
        "a GitLab token": "glffct-" | "glrtr-" | "glwt-" => [Run(URL_SAFE, 20, 300)];
        "a Google OAuth token": "ya29." => [Run(DOTTED, 30, 12_288)];
        "a Google refresh token": "1//0" => [Run(URL_SAFE, 40, 512)];
        "a Mailgun key": "key-" => [Before(NO_NAME), Run(HEX, 32, 32)];
        "a Slack token": "xoxc-" => [Run(DIGIT, 1, 14), Run(URL_SAFE, 16, 250)];
        "a Slack webhook": "/services/T"
            => [Run(UPPER, 8, 12), Text("/B"), Run(UPPER, 8, 12), Text("/"), Run(ALNUM, 23, 25)];
        "a Square token": "EAAA" | "EQAA" => [Before(NO_NAME), Run(URL_SAFE, 60, 60)];
    }
    SINCE_3 {
        "an Artifactory key": "AKCp" => [Run(ALNUM, 68, 69)];
        "a Cerebras key": "csk-" => [Run(ALNUM, 48, 48)];
        "a Discord bot token": "MT" | "Mj" | "Mz" | "ND" | "NT" | "Nj" | "Nz" | "OD" | "OT"
            => [Run(ALNUM, 22, 26), Text("."), Run(URL_SAFE, 6, 6), Text("."), Run(URL_SAFE, 27, 38)];
        "a HubSpot token": "pat-na1-" | "pat-eu1-" => [Run(URL_SAFE, 36, 36)];
        "a LangSmith key": "lsv2_pt_" | "lsv2_sk_" => [Run(HEX, 32, 32), Text("_"), Run(HEX, 10, 10)];
        "a NATS seed": "SUA" | "SAA" | "SOA" => [Run(UPPER, 55, 55)];
        "a Neon key": "napi_" => [Run(ALNUM, 64, 64)];
        "an NVIDIA key": "nvapi-" => [Run(URL_SAFE, 60, 70)];
        "a Pinecone key": "pcsk_" => [Run(WORD, 60, 80)];
        "a PostHog personal key": "phx_" => [Run(ALNUM, 40, 50)];
        "a Resend key": "re_" => [Run(ALNUM, 8, 9), Text("_"), Run(ALNUM, 23, 24)];
        "a SonarQube token": "squ_" | "sqp_" | "sqa_" => [Run(HEX, 40, 40)];
        "a Tavily key": "tvly-" => [Run(URL_SAFE, 32, 60)];
    }
    ONLY_IN_1 {
        "a Mailgun key": "key-" => [Run(HEX, 32, 32)];
        "a Twilio key": "SK" => [Run(HEX, 32, 32)];
    }
};
