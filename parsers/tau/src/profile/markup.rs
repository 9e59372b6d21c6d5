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
            let content = &after[..end_tag(after, name)?];
            self.rest = &after[content.len() + name.len() + 3..];
            return Some(Element { name, attributes, content });
        }
    }
}

/// Most elements have few others inside them, and then trying each tag is quicker than setting up a search.
fn end_tag(text: &[u8], name: &[u8]) -> Option<usize> {
    let is_end = |at: &usize| {
        let after_name = text[*at..].strip_prefix(b"</").and_then(|rest| rest.strip_prefix(name));
        after_name.is_some_and(|rest| rest.starts_with(b">"))
    };
    let search = || memmem::find(text, &[b"</", name, b">"].concat());
    memchr::memchr_iter(b'<', text).take(12).find(is_end).or_else(search)
}

impl<'a> Element<'a> {
    pub fn attribute(self, name: &str) -> Option<&'a [u8]> {
        let after_name = |at: usize| self.attributes[at + 1..].strip_prefix(name.as_bytes())?.strip_prefix(b"=\"");
        let value = (0..self.attributes.len()).filter(|&at| self.attributes[at] == b' ').find_map(after_name)?;
        Some(&value[..memchr(b'"', value)?])
    }

    pub fn children(self) -> Elements<'a> {
        Elements { rest: self.content }
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name == name.as_bytes())
    }

    /// Text comes with entities or inside CDATA.
    pub fn text(self) -> Cow<'a, str> {
        let content = String::from_utf8_lossy(self.content);
        match content.trim().strip_prefix("<![CDATA[").and_then(|data| data.strip_suffix("]]>")) {
            Some(data) => data.replace("]]><![CDATA[", "").into(),
            None => match quick_xml::escape::unescape(&content) {
                Ok(Cow::Owned(unescaped)) => unescaped.into(),
                _ => content,
            },
        }
    }
}

/// The names and values in the content of a `<metadata>` element. Values with elements inside them are left out.
pub fn metadata(content: &[u8]) -> Vec<(String, String)> {
    let pair = |attribute: Element| {
        Some((attribute.child("name")?.text().into_owned(), attribute.child("value")?.text().into_owned()))
    };
    Elements { rest: content }.filter_map(pair).filter(|(_, value)| !value.trim_start().starts_with('<')).collect()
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
