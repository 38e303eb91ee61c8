//! What a method gives back, and how: at once, or through one of the ways to write a future.

use syn::punctuated::Punctuated;
use syn::{
    GenericArgument, Path, PathArguments, ReturnType, Signature, Token, Type, TypeParamBound,
    parse_quote,
};

/// How a method hands over its result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    Now,
    AsyncFn,
    /// `impl Future<Output = T>`
    ImplFuture {
        send: bool,
    },
    /// `Pin<Box<dyn Future<Output = T>>>`, which is what `async_trait` leaves, or
    /// `BoxFuture<'_, T>`
    BoxedFuture {
        send: bool,
    },
}

/// A method's return type, with any future around it taken apart.
pub(super) struct MethodOutput {
    pub(super) delivery: Delivery,
    pub(super) value: Type,
}

impl MethodOutput {
    pub(super) fn of(sig: &Signature) -> Self {
        let written = match &sig.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, written) => ungrouped(written).clone(),
        };
        if sig.asyncness.is_some() {
            return Self {
                delivery: Delivery::AsyncFn,
                value: written,
            };
        }
        match future(&written) {
            Some((delivery, value)) => Self {
                delivery,
                value: value.clone(),
            },
            None => Self {
                delivery: Delivery::Now,
                value: written,
            },
        }
    }

    /// Whether the value is a `Result`, or an alias named like one, such as `DbResult`.
    pub(super) fn is_result(&self) -> bool {
        matches!(ungrouped(&self.value), Type::Path(value) if name(&value.path).ends_with("Result"))
    }

    /// The `T` of `Result<T, E>`.
    pub(super) fn success(&self) -> Option<&Type> {
        let Type::Path(value) = ungrouped(&self.value) else {
            return None;
        };
        first_type(&value.path)
    }
}

fn future(written: &Type) -> Option<(Delivery, &Type)> {
    match written {
        Type::ImplTrait(opaque) => {
            future_bound(&opaque.bounds).map(|(value, send)| (Delivery::ImplFuture { send }, value))
        }
        Type::Path(outer) => match (name(&outer.path).as_str(), first_type(&outer.path)?) {
            ("BoxFuture", value) => Some((Delivery::BoxedFuture { send: true }, value)),
            ("LocalBoxFuture", value) => Some((Delivery::BoxedFuture { send: false }, value)),
            ("Pin", Type::Path(boxed)) => {
                let Type::TraitObject(object) = first_type(&boxed.path)? else {
                    return None;
                };
                future_bound(&object.bounds)
                    .map(|(value, send)| (Delivery::BoxedFuture { send }, value))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The `T` of `Future<Output = T>`, and whether `Send` appears beside it.
fn future_bound(bounds: &Punctuated<TypeParamBound, Token![+]>) -> Option<(&Type, bool)> {
    let bound = |wanted: &str| find_bound(bounds, wanted);
    let value = arguments(bound("Future")?).find_map(|argument| match argument {
        GenericArgument::AssocType(output) => Some(&output.ty),
        _ => None,
    })?;
    Some((value, bound("Send").is_some()))
}

pub(super) fn find_bound<'a>(
    bounds: &'a Punctuated<TypeParamBound, Token![+]>,
    wanted: &str,
) -> Option<&'a Path> {
    bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) if name(&bound.path) == wanted => Some(&bound.path),
        _ => None,
    })
}

fn name(path: &Path) -> String {
    path.segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

fn arguments(path: &Path) -> impl Iterator<Item = &GenericArgument> {
    let arguments = match path.segments.last().map(|segment| &segment.arguments) {
        Some(PathArguments::AngleBracketed(list)) => Some(&list.args),
        _ => None,
    };
    arguments.into_iter().flatten()
}

fn first_type(path: &Path) -> Option<&Type> {
    arguments(path).find_map(|argument| match argument {
        GenericArgument::Type(first) => Some(ungrouped(first)),
        _ => None,
    })
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
fn ungrouped(written: &Type) -> &Type {
    match written {
        Type::Group(group) => ungrouped(&group.elem),
        other => other,
    }
}
