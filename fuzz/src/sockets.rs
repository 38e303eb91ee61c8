//! Recording a client and a server that each send fixed bytes, in a protocol whose server speaks
//! first.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use replay_runtime::smtp::Listen;
use replay_runtime::{Broker, Error, MemoryStore, Mode};

/// All that one side sends.
pub struct Peer<'a>(pub &'a [u8]);

/// `start` gives the URL of a stand-in for the server at an address.
pub fn converse(
    start: impl Fn(Listen, &str) -> Result<String, Error>,
    client: Peer<'_>,
    server: Peer<'_>,
) -> io::Result<()> {
    let upstream = TcpListener::bind("127.0.0.1:0")?;
    let broker = Broker::builder(MemoryStore::new())
        .mode(Mode::Record)
        .build()
        .unwrap();
    let listen = Listen::new()
        .with_broker(broker.clone())
        .on_exchange(|_| {});
    let url = start(listen, &upstream.local_addr()?.to_string()).unwrap();
    let address = url.split(['@', '/']).find(|part| part.starts_with("127."));
    let mut stream = TcpStream::connect(address.unwrap())?;
    let mut real = upstream.accept()?.0;
    real.write_all(server.0)?;
    real.shutdown(Shutdown::Write)?;
    stream.write_all(client.0)?;
    // A stand-in drops a call whose client has left, so that leaves only once it gets no more.
    stream.set_read_timeout(Some(std::time::Duration::from_millis(5)))?;
    thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut real, &mut io::sink()));
        let _ = io::copy(&mut stream, &mut io::sink());
        let _ = stream.shutdown(Shutdown::Write);
        let _ = stream.set_read_timeout(None);
        let _ = io::copy(&mut stream, &mut io::sink());
    });
    // A refusal is as good an end as a cassette.
    let _ = broker.finish();
    Ok(())
}
