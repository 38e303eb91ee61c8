//! Unmodified SDKs, recorded and replayed by `.ci/steps/sdks`. The recipes of docs/clients.md are
//! excerpts.

mod failures;
mod recipes;

mod sdk {
    mod curl;
    mod github;
    mod grpc;
    mod object_store;
    mod openai;
    mod reqwest12;
    mod s3;
    mod ureq;
}

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
