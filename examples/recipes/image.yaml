# A conversion whose image comes back. In ImageMagick 7 the program is `magick`.
# It gives [, % and * in a name a meaning, and guesses formats, so the patterns and prefixes rule those out.
name: make_thumbnail
description: Shrink a PNG image to a JPEG thumbnail, and show it.
executable: convert
needs: [convert]
parameters:
  source: {type: path, required: true, mustExist: true, pattern: '[\w ./-]+\.png', patternHint: a plain .png name}
  target:
    type: path
    required: true
    mustNotExist: true
    createParents: true
    pattern: '[\w ./-]+\.jpg'
    patternHint: a plain .jpg name
  size: {type: string, default: small}
args:
  - {arg: source, prefix: "png:"}
  - -thumbnail
  - {arg: size, map: {small: 128x128, large: 512x512}}
  - {arg: target, prefix: "jpeg:"}
output: {file: target}
