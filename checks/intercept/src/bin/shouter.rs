//! The gRPC server. Usage: shouter CERTIFICATE KEY. It listens on 5443 with TLS, and on 5080.

use std::error::Error;
use std::{env, fs};

use check_intercept::Word;
use check_intercept::shouter_server::{Shouter, ShouterServer};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic::{Request, Response, Status, Streaming};

type Words = BoxStream<'static, Result<Word, Status>>;
type Reply<T> = Result<Response<T>, Status>;

struct Service;

fn shouted(word: Word) -> Word {
    let text = word.text.to_uppercase();
    Word { text }
}

#[tonic::async_trait]
impl Shouter for Service {
    type ShoutEachStream = Words;

    async fn shout(&self, request: Request<Word>) -> Reply<Word> {
        Ok(Response::new(shouted(request.into_inner())))
    }

    async fn shout_each(&self, request: Request<Streaming<Word>>) -> Reply<Words> {
        Ok(Response::new(request.into_inner().map_ok(shouted).boxed()))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let files: Vec<String> = env::args().skip(1).collect();
    let identity = Identity::from_pem(fs::read(&files[0])?, fs::read(&files[1])?);
    let secure = Server::builder().tls_config(ServerTlsConfig::new().identity(identity))?;
    tokio::try_join!(
        secure.serve("0.0.0.0:5443".parse()?, ShouterServer::new(Service)),
        Server::builder().serve("0.0.0.0:5080".parse()?, ShouterServer::new(Service)),
    )?;
    Ok(())
}
