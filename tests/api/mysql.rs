use std::fmt::Debug;

use replay_runtime::Error;
use replay_runtime::mysql::{Listen, Server};

use crate::{implements, signatures};

signatures! {
    Server::start => fn(&str) -> Result<Server, Error>;
    Server::url => fn(&Server) -> &str;
    Listen::mysql => fn(Listen, &str) -> Result<Server, Error>;
}

implements! {
    Server => [Clone + Debug + Send + Sync];
}
