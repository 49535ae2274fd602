resource "terraform_data" "policy" {
  for_each = var.queues
  input    = terraform_data.queue[each.key].id
}
