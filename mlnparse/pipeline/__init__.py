"""What joins the parts, for any task: parsing, training, evaluation and model folders."""
