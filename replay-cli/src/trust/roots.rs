//! Adding a root to the source of a crate that lists Mozilla's.

use replay_runtime::__cli::AuthorityRoot;

/// What a crate's list holds.
#[derive(Clone, Copy)]
pub(super) enum List {
    /// A name and a key for each root.
    Anchors,
    Certificates,
}

impl List {
    pub(super) fn in_crate(name: &str) -> Option<Self> {
        match name {
            "webpki_roots" => Some(Self::Anchors),
            "webpki_root_certs" => Some(Self::Certificates),
            _ => None,
        }
    }

    /// `source` with `root` first in its list. `None` if it is not laid out as any known version is.
    pub(super) fn add(self, root: &AuthorityRoot, source: &str) -> Option<String> {
        // The last release of a major version only passes on the list of the next.
        if source.contains("pub use parent::TLS_SERVER_ROOT") {
            return Some(source.to_owned());
        }
        let (opening, content) = match self {
            Self::Anchors => ("TrustAnchor {", anchor_fields(root, source) + "},"),
            Self::Certificates => ("::from_slice(", literal(&root.certificate) + "),"),
        };
        // The new entry opens as the first does, whatever the path of its type.
        let (_, list) = source.split_once(" TLS_SERVER_ROOT")?;
        let end = source.len() - list.len() + list.find(opening)? + opening.len();
        let start = source[..end].rfind('\n')?;
        Some([&source[..end], &content, &source[start..]].concat())
    }
}

fn anchor_fields(root: &AuthorityRoot, source: &str) -> String {
    let (subject, key) = (literal(&root.subject), literal(&root.public_key));
    // The fields changed in version 0.26.
    let fields = if source.contains("subject_public_key_info:") {
        format!(
            "subject: Der::from_slice({subject}), subject_public_key_info: Der::from_slice({key})"
        )
    } else {
        format!("subject: {subject}, spki: {key}")
    };
    fields + ", name_constraints: None"
}

fn literal(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}
