if vim.g.loaded_crossagent then
  return
end
vim.g.loaded_crossagent = true

if vim.fn.has("nvim-0.10") == 0 then
  vim.notify("crossagent: Neovim 0.10 or newer is needed. Upgrade Neovim.", vim.log.levels.ERROR)
  return
end

local commands = {
  PairStatus = { desc = "Show what waits for you in each worktree" },
  PairPeers = { desc = "List the peers" },
  PairDiscuss = { desc = "Ask a peer about the range or the diff", nargs = "*", range = true, bang = true },
  PairReply = { desc = "Send the next round of the topic", nargs = "*", range = true, bang = true },
  PairBrief = { desc = "Brief the peer", nargs = "?", bang = true },
  PairStart = { desc = "Open a read-only peer", nargs = "?" },
  PairCancel = { desc = "Give up a request", nargs = "?" },
  PairRetry = { desc = "Send a failed request again", nargs = "?" },
  PairReview = { desc = "Show the review beside the code", nargs = "?" },
  PairLog = { desc = "Show the conversation", nargs = "?", bang = true },
  PairFindings = { desc = "List the findings in the quickfix window" },
  PairShow = { desc = "Show all of the finding at the cursor" },
  PairApply = { desc = "Take the suggestion at the cursor", bang = true },
  PairDismiss = { desc = "Turn down the finding at the cursor", nargs = "*" },
  PairReopen = { desc = "Take back a dismissal", nargs = "?" },
  PairAsk = { desc = "Ask the author of the finding at the cursor", nargs = "*" },
  PairComment = { desc = "Comment on these lines, or on the plan", nargs = "*", range = true, bang = true },
  PairHand = { desc = "Hand findings to the driving agent", nargs = "*", range = true, bang = true },
  PairEscalations = { desc = "List what waits for your decision" },
  PairAccept = { desc = "Let the driver's position go ahead", nargs = "*" },
  PairReject = { desc = "Let the peer's position go ahead", nargs = "*" },
  PairAnswer = { desc = "Decide in your own words", nargs = "*" },
  PairChanges = { desc = "Walk the branch's change, hunk by hunk", nargs = "?" },
  PairApprove = { desc = "Vouch for the change as it stands", nargs = "*" },
  PairDecisions = { desc = "List and withdraw remembered decisions" },
}

-- A command gets its range only as line numbers. Whether that was '<,'> shows in the command line,
-- which is already history when the command itself made a plugin manager load this file.
local typed = vim.fn.histget(":")

for name, options in pairs(commands) do
  options.complete = options.nargs
    and function(lead, line, column)
      return require("crossagent.commands.completion").complete(name, lead, line:sub(1, column))
    end
  vim.api.nvim_create_user_command(name, function(command)
    local line = typed
    typed = ""
    require("crossagent.commands").run(command, line)
  end, options)
end

local group = vim.api.nvim_create_augroup("crossagent", {})
vim.api.nvim_create_autocmd({ "CmdlineChanged", "CmdlineLeave" }, {
  group = group,
  pattern = ":",
  callback = function(event)
    typed = vim.fn.getcmdline()
    if event.event == "CmdlineChanged" and commands[typed:match("^[^ ]-(Pair%a+)!? $")] then
      require("crossagent.commands.completion").fetch()
    elseif typed == "PairCh" then -- The host starts while the rest of :PairChanges is typed.
      require("crossagent.host").wake()
    end
  end,
})

vim.api.nvim_create_autocmd("BufReadCmd", {
  group = group,
  pattern = "crossagent:///*",
  callback = function(event)
    require("crossagent.review.text").load(event.buf)
  end,
})

for name, compose in pairs({ discuss = false, compose = true }) do
  for _, mode in ipairs({ "n", "x" }) do
    vim.api.nvim_set_keymap(mode, "<Plug>(crossagent-" .. name .. ")", "", {
      desc = compose and "Write to a peer about this text" or "Ask a peer about this text",
      expr = true,
      noremap = true,
      replace_keycodes = true,
      callback = function()
        return require("crossagent.commands.operator").keys(mode, compose)
      end,
    })
  end
end
for name, command in pairs({
  diff = "PairDiscuss",
  changes = "PairChanges",
  reply = "PairReply!",
  retry = "PairRetry",
  review = "PairReview",
  show = "PairShow",
  apply = "PairApply",
  dismiss = "PairDismiss",
  reopen = "PairReopen",
  ask = "PairAsk",
  hand = "PairHand",
  comment = "PairComment",
}) do
  local options = { desc = commands[command:match("%a+")].desc, noremap = true }
  vim.api.nvim_set_keymap("n", "<Plug>(crossagent-" .. name .. ")", "<Cmd>" .. command .. "<CR>", options)
end
for name, command in pairs({ hand = "PairHand", comment = "PairComment" }) do
  local options = { desc = commands[command].desc, noremap = true, silent = true }
  vim.api.nvim_set_keymap("x", "<Plug>(crossagent-" .. name .. ")", ":" .. command .. "<CR>", options)
end
for name, action in pairs({ ["next-hunk"] = "next_open", ["approve-hunk"] = "approve_hunk" }) do
  vim.api.nvim_set_keymap("n", "<Plug>(crossagent-" .. name .. ")", "", {
    desc = action == "next_open" and "Go to the next hunk that needs you" or "Approve the hunk on show",
    callback = function()
      require("crossagent.changes.keys").run(action)
    end,
  })
end

vim.defer_fn(function()
  require("crossagent.host.autostart").watch()
end, 0)
