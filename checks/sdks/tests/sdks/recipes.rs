use std::fs;

const SOURCES: [&str; 10] = [
    include_str!("failures.rs"),
    include_str!("sdk/curl.rs"),
    include_str!("sdk/github.rs"),
    include_str!("sdk/grpc.rs"),
    include_str!("sdk/object_store.rs"),
    include_str!("sdk/openai.rs"),
    include_str!("sdk/reqwest12.rs"),
    include_str!("sdk/s3.rs"),
    include_str!("sdk/ureq.rs"),
    include_str!("../../../consumer/tests/httpbin.rs"),
];

fn unindented(code: &str) -> Vec<&str> {
    code.lines().map(str::trim).collect()
}

#[test]
fn each_recipe_is_an_excerpt_of_a_check() {
    let page = fs::read_to_string("../../docs/clients.md").unwrap();
    let blocks = page
        .split("```rust")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    let mut quoted = [false; SOURCES.len()];
    for block in blocks {
        let recipe = &unindented(block)[1..];
        let source = SOURCES.iter().position(|code| {
            unindented(code)
                .windows(recipe.len())
                .any(|lines| lines == recipe)
        });
        quoted[source.unwrap_or_else(|| {
            panic!("docs/clients.md has a recipe that no check runs:{block}")
        })] = true;
    }
    assert_eq!(
        quoted,
        [true; SOURCES.len()],
        "a client has no recipe in docs/clients.md"
    );
}
