use replay_runtime::replayable;

#[replayable]
trait Arguments {
    fn fill(&self, buffer: &mut Vec<u8>);
    fn nested(&self, buffer: Option<&mut [u8]>);
    fn merge(&self, other: &Self);
    fn boxed(self: Box<Self>);
    unsafe fn raw(&self);
}

#[replayable]
trait Results {
    fn name(&self) -> &str;
    async fn nested(&self) -> Option<&[u8]>;
    fn lifetime(&self) -> std::str::Chars<'_>;
    fn opaque(&self) -> impl Iterator<Item = u8>;
    fn error(&self) -> Result<(), Box<dyn std::error::Error>>;
    fn copy(&self) -> Self;
    fn label(&self) -> &str {
        "default"
    }
}

#[replayable]
trait Shared: Clone {
    fn change(&mut self);
}

fn main() {}
