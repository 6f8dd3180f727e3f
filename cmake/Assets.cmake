# Embeds the font and the page in the report layer.
