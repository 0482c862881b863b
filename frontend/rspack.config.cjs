// The default ids are hashes of absolute paths, so no two checkouts would build the same files.
module.exports = { optimization: { moduleIds: "natural", chunkIds: "natural" } };
