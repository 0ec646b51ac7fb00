//! A receipt as one page that loads nothing and runs nothing.

use std::fmt::{self, Display, Formatter, Write};

use avalanche_ai_types::text::printable;
use base64::{display::Base64Display, prelude::BASE64_STANDARD};

use super::Report;

impl Report {
    /// The page. It carries `bundle_json` as a download, since only the bundle can be checked.
    pub fn to_html(&self, bundle_json: &str) -> String {
        Page { report: self, bundle_json }.to_string()
    }
}

/// Text that stays text, in an element or a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        printable(self.0).chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(c),
        })
    }
}

struct Page<'a> {
    report: &'a Report,
    bundle_json: &'a str,
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Receipt {}</title>
<style>
{}</style>
<main>
"#,
            self.report.receipt.id,
            include_str!("receipt.css"),
        )?;
        self.heading(f)?;
        self.verdicts(f)?;
        self.facts(f)?;
        self.records(f)?;
        self.proof(f)?;
        writeln!(f, "<footer>{}</footer>\n</main>\n</html>", Text(self.report.disclaimer))
    }
}

impl Page<'_> {
    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { receipt, objective, answer, records, .. } = self.report;
        let (id, status) = (receipt.id, receipt.status.name());
        let objective = Text(objective.as_deref().unwrap_or("The objective is withheld"));
        writeln!(f, r#"<header><p class="brand">Avalanche AI receipt <code>{id}</code></p>"#)?;
        write!(f, r#"<h1>{objective}</h1><p class="meta"><b class="{status}">{status}</b>"#)?;
        for label in &receipt.labels {
            write!(f, r#" <b class="label">{}</b>"#, Text(label))?;
        }
        if self.report.has_failure() {
            write!(f, r#" <b class="failed">a check failed</b>"#)?;
        }
        if let Some(last) = records.last() {
            write!(f, " <time>{:#}</time>", last.time)?;
        }
        writeln!(f, " <span>{}</span></p></header>", Text(&receipt.driver))?;
        let error = receipt.error.as_ref().map(|error| &error.message);
        for (title, text) in [("Answer", answer.as_ref()), ("Why it did not complete", error)] {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                let text = Text(text);
                writeln!(f, r#"<section><h2>{title}</h2><p class="answer">{text}</p></section>"#)?;
            }
        }
        Ok(())
    }

    fn verdicts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<section><h2>Verdicts</h2><ul class="verdicts">"#)?;
        for (name, verdict, detail) in self.report.verdicts() {
            let (name, verdict, detail) = (Text(name), verdict.name(), Text(detail));
            write!(f, r#"<li><strong>{name}</strong><b class="{verdict}">{verdict}</b>"#)?;
            writeln!(f, "<span>{detail}</span></li>")?;
        }
        writeln!(f, "</ul></section>")
    }

    fn facts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.facts.is_empty() {
            return Ok(());
        }
        writeln!(f, "<section><h2>Facts</h2><table><tr><th>Subject<th>Fact<th>Value<th>Read on")?;
        for fact in &self.report.facts {
            let (subject, name) = (Text(&fact.subject), Text(&fact.name));
            write!(f, "<tr><td><code>{subject}</code><td>{name}<td>{}", Text(&fact.reading()))?;
            let place = [
                fact.network.clone(),
                fact.block.map(|block| format!("block {block}")),
                fact.height.map(|height| format!("height {height}")),
            ];
            writeln!(f, "<td>{}", Text(&Vec::from_iter(place.into_iter().flatten()).join(", ")))?;
        }
        writeln!(f, "</table></section>")
    }

    fn records(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "<section><h2>What happened</h2>")?;
        for event in &self.report.records {
            let (index, kind, summary) = (event.index, Text(&event.kind), Text(&event.summary));
            write!(f, "<details><summary><small>{index}</small><strong>{kind}</strong>")?;
            writeln!(f, "<span>{summary}</span></summary><pre>{}", event.time)?;
            match &event.body {
                Some(body) => Text(&format!("{body:#}")).fmt(f)?,
                None => f.write_str("The body is withheld. The header is proven.")?,
            }
            writeln!(f, "</pre></details>")?;
        }
        writeln!(f, "</section>")
    }

    fn proof(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            r#"<section><h2>Check it yourself</h2>
<p>Anyone can edit a page, so this one proves nothing by itself.
<a download="{id}.json" href="data:application/json;base64,{bundle}">Save the bundle</a>,
get the ledger's key from its owner by another way, and run:</p>
<pre>avalanche-ai verify {id}.json --key KEY</pre>
<p>The page was made with this key, under this checkpoint:</p>
<pre>{key}

{note}</pre></section>
"#,
            id = self.report.receipt.id,
            bundle = Base64Display::new(self.bundle_json.as_bytes(), &BASE64_STANDARD),
            key = Text(&self.report.key),
            note = Text(self.report.checkpoint.note()),
        )
    }
}
