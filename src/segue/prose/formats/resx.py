""".NET resources: the value of each `<data>` that is a string."""

from segue.prose.builder import ProseBuilder
from segue.prose.readers import xml
from segue.prose.readers.values import Place, Values

_NOT_SHOWN = (".Name", ".Tag", ".DataPropertyName", ".FieldName", ".ImageKey", ".Mask")


def read(builder: ProseBuilder) -> None:
    """Add the strings."""
    values, document = Values(builder, catalogue=True), xml.parse(builder)
    escape = xml.escape(builder)
    for data in (data for root in document.children("root") for data in root.children("data")):
        name, kind = data.attributes.get("name", ""), data.attributes.get("type", "System.String")
        # The designer of Windows Forms keeps its own records under ">>".
        if name.startswith((">>", "&gt;")) or name.endswith(_NOT_SHOWN):
            continue
        if "mimetype" in data.attributes or kind.partition(",")[0] != "System.String":
            continue
        for value in data.children("value"):
            texts = [node for node in value.content if isinstance(node, xml.Text)]
            cdata = [text for text in texts if text.cdata]
            if cdata and builder.ascii_only:
                cause = "CDATA cannot hold an accent in the encoding that the file declares"
                builder.pass_over(cdata[0].start, cdata[-1].end, cause, "Declare it as UTF-8")
            else:
                pieces = [piece for text in texts for piece in text.pieces(builder)]
                values.add(Place(name), [pieces], None if cdata else escape)
    values.finish()
