use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{
    ChatCompletionRequestUserMessage, CreateChatCompletionRequestArgs,
};
use check_sdks::WEB_URL as OPENAI_URL;
use futures_util::TryStreamExt;
use replay_runtime::{cassette, secret};

#[cassette("sdk/openai")]
#[tokio::test]
async fn async_openai_streams_a_chat() -> crate::Result {
    let config = OpenAIConfig::new()
        .with_api_base(OPENAI_URL)
        .with_api_key(secret("API_TOKEN"));
    let openai = Client::build(replay_runtime::http::client(), config);

    let prompt = ChatCompletionRequestUserMessage::from("un café noir");
    let request = CreateChatCompletionRequestArgs::default()
        .model("echo")
        .messages([prompt.into()])
        .build()?;
    let events: Vec<_> = openai
        .chat()
        .create_stream(request)
        .await?
        .try_collect()
        .await?;

    let words: Vec<_> = events
        .iter()
        .map(|event| event.choices[0].delta.content.as_deref())
        .collect();
    assert_eq!(words, [Some("un"), Some("café"), Some("noir")]);
    Ok(())
}
