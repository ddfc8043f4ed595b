use rule run_step as train_on_documents with:
    """Train the package's default model on a user's documents, and on their labels if there are any."""
    output:
        product="work/own_model/{job}/model/model.json",
    log:
        "work/logs/own_model/{job}.log",


use rule run_step as normalize_shard with:
    """Normalize some of the documents. They are written beside the folder `.shards`."""
    output:
        product="normalized/{collection}/.shards/{job}.json",
    log:
        "work/logs/shard/{collection}/{job}.log",
