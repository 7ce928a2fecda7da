from pathlib import PurePath

import pytest

from segue.prose import FORMATS, format_named, format_of, language_of, read


def pairs(table):
    return [(name, value) for value, names in table.items() for name in names.split()]


@pytest.mark.parametrize(
    ("name", "expected"),
    pairs(
        {
            "markdown": "A.MD a.markdown requirements.md",
            "text": "notas.TXT README",
            "json": "a.json app_pt.arb",
            "jsonc": "a.jsonc tsconfig.base.json .vscode/settings.json",
            "javascript": "a.mjs a.jsx",
            "blade": "a.Blade.PHP",
            "android": "res/values/arrays.xml values-pt-rBR/a.XML strings.xml",
            "commit": ".git/COMMIT_EDITMSG",
            None: "a.zig Makefile package-lock.json pnpm-lock.yaml a.min.js requirements-dev.txt "
            "requirements/base.txt CMakeLists.txt robots.txt a.pot pom.xml segue.toml "
            "values/donottranslate.xml",
        }
    ),
)
def test_a_name_gives_the_format(name, expected):
    assert format_of(PurePath(name)) == expected


def test_formats_are_named_by_name_or_extension():
    names = ("md", ".TXT", "jsx", "commit", "zig")
    assert [*map(format_named, names)] == ["markdown", "text", "javascript", "commit", None]


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_file_has_no_prose(format):
    assert read("", format).passages == []


@pytest.mark.parametrize(
    ("name", "expected"),
    pairs(
        {
            "pt-BR": "pt-BR.json locales/pt_BR/x.po README.pt-br.md guia-pt-br.md ptBR.ts "
            "locales/pt-BR/id.json docs/en/a.pt-BR.md app_pt_BR.arb values-pt-rBR/a.xml "
            "values-b+pt+BR/a.xml values-mcc724-pt-rBR-v21/a.xml pt-BR.lproj/a.strings "
            "avisos_pt_BR.properties Resources.pt-BR.resx lang/pt_BR/auth.php",
            "und": "locales/br.json src/i18n/common.yml strings.json",
            "pt-PT": "i18n/pt-PT/a.json ptPT.ts",
            "es-MX": "src/esMX.ts",
            "pt": "content/pt/a.md locales/pt/it.json",
            "es": "es.json README_es.md a.es.md",
            "fr": "docs/fr/a.md",
            "de": "messages_de.json locales/de.json",
            "it": "docs/it/a.md it.po values-it/a.xml it.lproj/a.strings a_it.properties A.it.resx",
            "iw": "values-iw/a.xml",
            "zh-Hant": "zh-hant/a.md",
            None: "src/it/a.md id.json my/a.md to.md lib/ts/a.md to-do.md o-que-es.md de-para.md "
            "como-se-ve.md no-ar.md dist/es/a.js locales/mwl.json a.test.ts ml/a.md "
            "isOK.ts values/a.xml values-night/a.xml values-v21/a.xml Base.lproj/a.strings "
            "mul.lproj/a.xcstrings java/br/com/A.java Default.aspx.resx",
        }
    ),
)
def test_a_path_declares_a_language_only_when_it_is_evident(name, expected):
    assert language_of(PurePath(name)) == expected
