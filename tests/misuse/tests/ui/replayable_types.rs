use replay_runtime::replayable;

struct Opaque;

#[replayable]
trait NotSerde {
    fn argument(&self, context: Opaque);
    fn result(&self) -> Opaque;
    fn error(&self) -> std::io::Result<u8>;
}

fn main() {}
