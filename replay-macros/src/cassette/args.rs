//! The arguments of `#[cassette]`.

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Lit, LitInt, Result, Token};

use super::name::CassetteName;
use crate::options::{self, OptionValue, WrittenOption};

/// The arguments, parsed.
pub(super) struct CassetteArgs {
    /// How often the attribute has moved itself behind the others; it notes this as a leading
    /// `@ N`.
    pub(super) deferrals: u8,
    /// The arguments as the user wrote them.
    pub(super) written: TokenStream,
    pub(super) name: Option<CassetteName>,
    pub(super) configure: Option<Expr>,
    pub(super) settings: Vec<WrittenOption>,
}

impl Parse for CassetteArgs {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let deferrals = match input.parse::<Option<Token![@]>>()? {
            Some(_) => input.parse::<LitInt>()?.base10_parse()?,
            None => 0,
        };
        let written = input.fork().parse()?;
        let name = if input.peek(Lit) {
            Some(parse_name(input)?)
        } else {
            None
        };
        let mut settings = options::parse_list(input)?;
        let configure = settings
            .extract_if(.., |setting| setting.name == options::CONFIGURE)
            .next();
        let configure = configure.map(configure_function).transpose()?;
        Ok(Self {
            deferrals,
            written,
            name,
            configure,
            settings,
        })
    }
}

fn parse_name(input: ParseStream<'_>) -> Result<CassetteName> {
    let name = match input.parse()? {
        Lit::Str(literal) => CassetteName::new(literal)?,
        other => {
            return Err(Error::new(
                other.span(),
                "a cassette's name is a string, such as \"github/releases\"",
            ));
        }
    };
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(name)
}

fn configure_function(setting: WrittenOption) -> Result<Expr> {
    let message = "`configure` takes a `fn(BrokerBuilder) -> BrokerBuilder`, unquoted: \
                   `configure = path::to::function`";
    match setting.value {
        OptionValue::Expr(Expr::Lit(literal)) => Err(Error::new_spanned(literal, message)),
        OptionValue::Expr(function) => Ok(function),
        OptionValue::Absent | OptionValue::Map(_) => Err(Error::new(setting.name.span(), message)),
    }
}
