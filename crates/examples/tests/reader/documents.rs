//! Which texts of a document are blocks, which are errors, and which are ignored.

use lockstep_examples::{Error, Example, blocks, blocks_in_rst};
use lockstep_report::Source;

type Reader = fn(&str) -> Vec<Result<Example, Error>>;

/// Each document holds one block, of the lines `-a` and `+b`.
fn assert_found(read: Reader, documents: &[&str]) {
    for document in documents {
        let [Ok(example)] = &read(document)[..] else { panic!("{document}\n{:?}", read(document)) };
        assert_eq!((&*example.old, &*example.new), ("a\n", "b\n"), "{document}");
        let line = document.lines().position(|line| line.ends_with("+b")).unwrap() + 1;
        assert_eq!(example.markdown_line(Source::New, 1) as usize, line, "{document}");
    }
}

fn assert_error_at(read: Reader, documents: &[(&str, u32)]) {
    for (document, line) in documents {
        let [Err(error)] = &read(document)[..] else { panic!("{document}\n{:?}", read(document)) };
        assert!(error.line == *line && error.message.contains("looks like"), "{document}\n{error}");
    }
}

#[test]
fn blocks_are_found_in_mkdocs_containers() {
    assert_found(
        blocks,
        &[
            "!!! note\n\n    ```lockstep\n    -a\n    +b\n    ```",
            "!!!note\n    ```lockstep\n    -a\n    +b\n    ```",
            "???+note \"Title\"\n\n\t```lockstep\n\t-a\n\t+b\n\t```",
            "1. Step\n\n    !!! tip\n\n        Text\n\n        ```lockstep\n        -a\n        +b\n        ```",
            "- !!! tip\n\n      ```lockstep\n      -a\n      +b\n      ```",
            "> !!! tip\n>\n>     ```lockstep\n>     -a\n>     +b\n>     ```",
            "===+ \"Tab\"\n\n    ```lockstep\n    -a\n    +b\n    ```",
            "===! \"Tab\"\n    !!! note\n        ~~~lockstep\n        -a\n        +b\n        ~~~",
            "Term\n:   Text\n\n    ```lockstep\n    -a\n    +b\n    ```",
            "[^1]: Text\n\n    ```lockstep\n    -a\n    +b\n    ```",
            "<details>\n```lockstep\n-a\n+b\n```\n</details>",
            "``` { #name .lockstep }\n-a\n+b\n```",
        ],
    );
}

#[test]
fn blocks_are_found_in_myst_directives() {
    assert_found(
        blocks,
        &[
            "```{code-block} lockstep\n:caption: x\n\n-a\n+b\n```",
            "```{code} lockstep\n---\ncaption: >\n  two\n  lines\n---\n-a\n+b\n```",
            ":::{code-block} lockstep\n-a\n+b\n:::",
            "````{note}\n```lockstep\n-a\n+b\n```\n````",
            "````{admonition} Lockstep\nText\n````\n```lockstep\n-a\n+b\n```",
            "::::{tab-set}\n:::{tab-item} One\n```lockstep\n-a\n+b\n```\n:::\n::::",
            "```{eval-rst}\n.. code-block:: lockstep\n\n   -a\n   +b\n```",
        ],
    );
}

#[test]
fn case_and_invisible_characters_in_a_fence_are_ignored() {
    assert_found(
        blocks,
        &[
            "```Lockstep\n-a\n+b\n```",
            "```lockstep\u{a0}\n-a\n+b\n```\u{a0}",
            "```\u{a0}lockstep\n-a\n+b\n```",
            "Text\n\n\u{feff}```lockstep\n-a\n+b\n```",
            "```lockstep\u{200b}\n-a\n+b\n```",
        ],
    );
}

#[test]
fn blocks_are_found_in_rst_containers() {
    assert_found(
        blocks_in_rst,
        &[
            ".. code-block:: lockstep\n   :caption: Two\n      lines\n   :linenos:\n\n   -a\n   +b\n\nText",
            "- .. code-block:: lockstep\n\n     -a\n     +b\n\n  Text of the item",
            "#. .. code:: Lockstep\n\n      -a\n      +b\n#. Next",
            "(a) Text\n\n    .. sourcecode::\u{a0}lockstep\n\n\t-a\n\t+b",
            ".. list-table::\n\n   * - .. code-block:: lockstep\n\n          -a\n          +b\n     - Cell",
            ".. note::\n\n   .. code-block::\n      lockstep\n\n      -a\n      +b",
            "..\n\n   .. code-block:: lockstep\n\n      -a\n      +b",
        ],
    );
}

#[test]
fn text_that_resembles_a_block_is_an_error_at_its_line() {
    assert_error_at(
        blocks,
        &[
            ("Text\n\n    ```lockstep\n    -a\n    ```", 3),
            ("- Item\n\nText\n\n    ```lockstep\n    -a\n    ```", 5),
            ("Text ```lockstep\n-a", 1),
            ("``lockstep\n-a\n``", 1),
            ("'''lockstep\n-a\n'''", 1),
            ("```lockstpe\n-a\n```", 1),
            ("```diff lockstep\n-a\n```", 1),
            ("```{codeblock} lockstep\n-a\n```", 1),
            (":::lockstep\n-a\n:::", 1),
            ("```c\nint x;\n\n```lockstep\n-a\n```", 4),
            ("~~~c\nint x;\n\n```lockstep\n-a\n```", 4),
            ("<!--\n```lockstep\n-a\n```\n-->", 2),
            ("<pre><code class=\"language-lockstep\">-a", 1),
            ("Text\n\n.. code-block:: lockstep\n\n   -a", 3),
        ],
    );
    assert_error_at(
        blocks_in_rst,
        &[
            (".. code-block::lockstep\n\n   -a", 1),
            (".. code-block: lockstep\n\n   -a", 1),
            ("..code-block:: lockstep\n\n   -a", 1),
            (".. code-block:: lockstp\n\n   -a", 1),
            (".. code-block:: lockstep\n   -a", 1),
            (".. code-block:: lockstep\n\n-a", 1),
            (".. highlight:: lockstep\n\n::\n\n   -a", 1),
            (".. literalinclude:: a.diff\n   :language: lockstep", 2),
            ("+---+\n| .. code-block:: lockstep |", 2),
            (".. Disabled\n\n   .. code-block:: lockstep\n\n      -a", 3),
            ("```lockstep\n-a\n```", 1),
        ],
    );
}

#[test]
fn quoted_blocks_and_prose_are_ignored() {
    for document in [
        "````markdown\n```lockstep\n--i;\n```\n````",
        "!!! note\n\n    ~~~\n    ```lockstep\n    ```\n    ~~~",
        "```markdown\n!!! note\n    ```lockstep\n    ```\n```",
        "```rst\n.. code-block:: lockstep\n```",
        "```lockstep-x\n```\n```sh\nlockstep test docs\n```\n# Lockstep",
        "A `lockstep` block, or `.. code-block:: lockstep`\n```lockstep``` is inline code",
        ":::note Lockstep\nText\n:::",
    ] {
        assert_eq!(blocks(document), [], "{document}");
    }
    for document in [
        ".. code:: rst\n\n   .. code:: lockstep\n\n      --quoted",
        "Write::\n\n   .. code-block:: lockstep",
        "Install ``lockstep``\n\nLockstep\n~~~~~~~~",
    ] {
        assert_eq!(blocks_in_rst(document), [], "{document}");
    }
}
