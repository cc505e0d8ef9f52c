"""One reader to an annotation format. Each adds its entries to a `Reading`."""
