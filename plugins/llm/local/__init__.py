"""Chat models from Hugging Face that run in this process, and their fine-tuning."""
