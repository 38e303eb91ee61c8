use replay_runtime::replayable;

#[replayable(error_form = String::from)]
trait Misspelt {}

#[replayable(error_as = String, error_from = String::from)]
trait Both {}

#[replayable]
trait Methods {
    #[replayable(skip(contxt))]
    fn unknown_argument(&self, context: u32);
    #[replayable(skip)]
    fn no_names(&self, context: u32);
    fn on_the_argument(&self, #[replayable(skip)] context: u32);
    #[replayable(default)]
    fn no_default(&self);
    #[replayable(error_as = String)]
    fn no_result(&self) -> u32;
}

fn main() {}
