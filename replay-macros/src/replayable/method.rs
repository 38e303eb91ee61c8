//! One method of the trait, checked to be replayable.

use proc_macro2::{Ident, Span};
use quote::format_ident;
use syn::{
    Attribute, Error, FnArg, Pat, ReceiverKind, Result, Safety, Signature, TraitItemFn, Type,
    parse_quote,
};

use super::options::{ReplayableOptions, StoredError};
use super::output::MethodOutput;
use super::scan::TypeTokens;
use crate::diagnostics::{self, Errors};

/// A method that the wrapper records.
pub(super) struct Method {
    pub(super) attrs: Vec<Attribute>,
    /// As in the trait, but with a plain name for each argument.
    pub(super) sig: Signature,
    pub(super) access: Access,
    pub(super) arguments: Vec<Parameter>,
    pub(super) output: MethodOutput,
    pub(super) error: Option<StoredError>,
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    None,
    Shared,
    Mutable,
    Owned,
}

/// A parameter of a method, other than `self`.
pub(super) struct Parameter {
    pub(super) name: Ident,
    pub(super) ty: Type,
    pub(super) recorded: bool,
}

impl Method {
    /// `None` for a method that keeps its default body.
    pub(super) fn new(
        function: &TraitItemFn,
        own: ReplayableOptions,
        shared: &ReplayableOptions,
    ) -> Result<Option<Self>> {
        match (&own.default, &function.default) {
            (Some(_), Some(_)) => return Ok(None),
            (Some(option), None) => {
                return Err(Error::new(
                    option.span(),
                    "this method has no default body to keep",
                ));
            }
            (None, _) => {}
        }
        let mut sig = function.sig.clone();
        let access = access(&mut sig)?;
        let arguments = arguments(&mut sig, &own.skip)?;
        let output = MethodOutput::of(&sig);
        // On the method itself, the option vouches for an alias of any name.
        if own.error.is_some() && !output.is_result() && output.success().is_none() {
            return Err(Error::new(
                sig.ident.span(),
                "`error_as` and `error_from` are for methods that return a `Result`",
            ));
        }
        let error = own
            .error
            .or_else(|| shared.error.clone().filter(|_| output.is_result()));
        let method = Self {
            attrs: function.attrs.clone(),
            sig,
            access,
            arguments,
            output,
            error,
        };
        method.check(function.default.is_some())?;
        Ok(Some(method))
    }

    /// The part of the result that is stored as it is.
    pub(super) fn stored_value(&self) -> &Type {
        self.error
            .as_ref()
            .and_then(|_| self.output.success())
            .unwrap_or(&self.output.value)
    }

    fn check(&self, has_default: bool) -> Result<()> {
        let mut errors = Errors::default();
        let advice = if has_default {
            "\nor mark the method `#[replayable(default)]` to keep its default body"
        } else {
            ""
        };
        let mut refuse = |place: Option<Span>, message: &str| {
            if let Some(place) = place {
                errors.push(Error::new(place, format!("{message}{advice}")));
            }
        };
        if let Safety::Unsafe(keyword) = &self.sig.safety {
            refuse(
                Some(keyword.span),
                "an `unsafe` method can't be replayed; put a safe one around it",
            );
        }
        for argument in &self.arguments {
            let words = TypeTokens::of(&argument.ty);
            refuse(
                words.mutable_borrow(),
                "a `&mut` argument can't be replayed, since nothing would write to it; return \
                 the new value instead",
            );
            refuse(
                words.bare_self(),
                "an argument of type `Self` can't be replayed; pass plain data instead",
            );
        }
        let words = TypeTokens::of(self.stored_value());
        refuse(
            words.borrow(),
            "a borrowed result can't be replayed, since there is nothing to borrow from; return \
             an owned value",
        );
        refuse(
            words.bare_self(),
            "a result of type `Self` can't be replayed; move this method out of the trait",
        );
        let opaque = words.word("impl").or_else(|| words.word("dyn"));
        refuse(
            opaque,
            "an `impl` or `dyn` result can't be replayed; return a concrete type, or for an \
             error add `error_from` or `error_as`",
        );
        errors.finish()
    }
}

fn access(sig: &mut Signature) -> Result<Access> {
    let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut() else {
        return Ok(Access::None);
    };
    receiver.mutability = None;
    match receiver.kind {
        ReceiverKind::Value => Ok(Access::Owned),
        ReceiverKind::Reference(_, _, None) => Ok(Access::Shared),
        ReceiverKind::Reference(_, _, Some(_)) => Ok(Access::Mutable),
        _ => Err(Error::new_spanned(
            receiver,
            "a replayable method takes `&self`, `&mut self` or `self`",
        )),
    }
}

fn arguments(sig: &mut Signature, skip: &[Ident]) -> Result<Vec<Parameter>> {
    let mut arguments = Vec::new();
    for input in &mut sig.inputs {
        let FnArg::Typed(input) = input else { continue };
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("arg{}", arguments.len(), span = Span::mixed_site()),
        };
        *input.pat = parse_quote!(#name);
        arguments.push(Parameter {
            recorded: !skip.contains(&name),
            name,
            ty: (*input.ty).clone(),
        });
    }
    let names: Vec<String> = arguments
        .iter()
        .map(|argument| argument.name.to_string())
        .collect();
    match skip
        .iter()
        .find(|skipped| !names.contains(&skipped.to_string()))
    {
        Some(stranger) => Err(diagnostics::unknown("argument", stranger, &names)),
        None => Ok(arguments),
    }
}
