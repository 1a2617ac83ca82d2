//! Turns static/examples/*.md into JSON, so that the page carries no Markdown parser and a
//! malformed example fails the build.
//!
//! A file is a group: a `# Group` heading, then a `## Title {#name}` for each example. Each file of
//! static/lessons becomes the fragment of a lesson.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

const GALLERY: &str = "../static/examples";
const LESSONS: &str = "../static/lessons";

fn main() -> Result<(), Box<dyn Error>> {
    let mut gallery = Vec::new();
    for file in list_markdown_files(GALLERY)? {
        let examples = read_group(&fs::read_to_string(&file)?);
        gallery.extend(examples.map_err(|error| format!("{}: {error}", file.display()))?);
    }
    let mut lessons = String::new();
    for file in list_markdown_files(LESSONS)? {
        lessons += &format_lesson(&file).map_err(|error| format!("{}: {error}", file.display()))?;
    }
    let output_directory = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(output_directory.join("lessons.rs"), format!("&[{lessons}]"))?;
    Ok(fs::write(output_directory.join("gallery.json"), serde_json::to_string(&gallery)?)?)
}

fn list_markdown_files(directory: &str) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={directory}");
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.sort();
    Ok(files)
}

/// A `GalleryLesson` as a Rust expression, with a comma.
fn format_lesson(file: &Path) -> Result<String, Box<dyn Error>> {
    let plan = lockstep_examples::read_lesson(&fs::read_to_string(file)?)?;
    let name = file.file_stem().unwrap_or_default();
    let (title, item_count, fragment) = (&plan.title, plan.items.len(), plan.to_fragment()?);
    Ok(format!(
        "GalleryLesson {{ name: {name:?}, title: {title:?}, item_count: {item_count}, fragment: {fragment:?} }},"
    ))
}

fn read_group(markdown: &str) -> Result<Vec<Value>, Box<dyn Error>> {
    let group = markdown.lines().next().and_then(|line| line.strip_prefix("# "));
    let group = group.ok_or("line 1: start with the group's name, as `# Group`")?;
    let mut examples = Vec::new();
    for example in lockstep_examples::read(markdown)? {
        let line = example.line;
        let heading =
            example.heading.strip_suffix('}').and_then(|heading| heading.rsplit_once(" {#"));
        let (title, name) = heading.ok_or(format!("line {line}: head it `## Title {{#name}}`"))?;
        example.expect.ok_or(format!("line {line}: an example needs an `expect` line"))?;
        let topics = example.prose.rsplit_once("\n\nTopics: ");
        let (prose, topics) =
            topics.ok_or(format!("line {line}: put `Topics: a, b` before the block"))?;
        examples.push(json!({
            "name": name,
            "group": group,
            "title": title,
            "prose": prose,
        "topics": topics.split(", ").collect::<Vec<_>>(),
            "check_input": { "old": example.old, "new": example.new, "options": example.options },
        }));
    }
    Ok(examples)
}
