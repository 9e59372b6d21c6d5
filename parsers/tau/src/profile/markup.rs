//! TAU's XML, which is not well-formed: it has no root, NUL bytes between blocks, and unchecked bytes in names. A
//! strict reader would stop at each of these, so elements are found by searching for their tags.

use std::borrow::Cow;

use memchr::{memchr, memmem};

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub name: &'a [u8],
    attributes: &'a [u8],
    pub content: &'a [u8],
}

/// The elements of a text in turn, without those inside them.
pub struct Elements<'a> {
    /// What is left once they end is an element that is cut off, or nothing.
    pub rest: &'a [u8],
}

impl<'a> Iterator for Elements<'a> {
    type Item = Element<'a>;

    fn next(&mut self) -> Option<Element<'a>> {
        loop {
            self.rest = &self.rest[memchr(b'<', self.rest).unwrap_or(self.rest.len())..];
            let (tag, after) = self.rest.split_at(memchr(b'>', self.rest)? + 1);
            let tag = &tag[1..tag.len() - 1];
            let (name, attributes) = tag.split_at(tag.iter().position(u8::is_ascii_whitespace).unwrap_or(tag.len()));
            // A file is a row of `profile_xml` blocks, of which the last may be cut off. Their children count.
            if name == b"profile_xml" || name.starts_with(b"/") || name.starts_with(b"?") || tag.ends_with(b"/") {
                self.rest = after;
                continue;
            }
            let end_tag = [b"</", name, b">"].concat();
            let content = &after[..memmem::find(after, &end_tag)?];
            self.rest = &after[content.len() + end_tag.len()..];
            return Some(Element { name, attributes, content });
        }
    }
}

impl<'a> Element<'a> {
    pub fn attribute(self, name: &str) -> Option<&'a [u8]> {
        let start = format!(" {name}=\"");
        let value = &self.attributes[memmem::find(self.attributes, start.as_bytes())? + start.len()..];
        Some(&value[..memchr(b'"', value)?])
    }

    pub fn children(self) -> Elements<'a> {
        Elements { rest: self.content }
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name == name.as_bytes())
    }

    /// Text comes with entities or inside CDATA.
    pub fn text(self) -> String {
        let content = String::from_utf8_lossy(self.content);
        match content.trim().strip_prefix("<![CDATA[").and_then(|data| data.strip_suffix("]]>")) {
            Some(data) => data.replace("]]><![CDATA[", ""),
            None => quick_xml::escape::unescape(&content).unwrap_or(Cow::Borrowed(&content)).into(),
        }
    }

    /// The names and values in a `<metadata>` element. Values with elements inside them are left out.
    pub fn metadata(self) -> Vec<(String, String)> {
        let pair = |attribute: Self| Some((attribute.child("name")?.text(), attribute.child("value")?.text()));
        self.children().filter_map(pair).filter(|(_, value)| !value.trim_start().starts_with('<')).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_with_entities_or_in_cdata() {
        let text = b"<profile_xml><a id=\"7\"><name>f =&gt; g&#xa;</name></a>\0<a><name><![CDATA[h<T> [{x}]]]></name></a><a>cut";
        let mut elements = Elements { rest: text };
        let found: Vec<_> = elements.by_ref().map(|a| (a.attribute("id"), a.child("name").unwrap().text())).collect();
        assert_eq!(found, [(Some(&b"7"[..]), "f => g\n".into()), (None, "h<T> [{x}]".into())]);
        assert_eq!(elements.rest, b"<a>cut");
    }
}
