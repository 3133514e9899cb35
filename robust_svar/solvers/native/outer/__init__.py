"""One method for each kind of loss. Each reduces it to a run of penalised quadratics."""
