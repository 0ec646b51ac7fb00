// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// A stranger's contract, which shows their text as its name, in a revert or in an event.
contract Billboard {
    event Note(string text);

    string public name;
    string private reason = "closed";
    address payable private immutable owner;

    constructor(address payable owner_) {
        owner = owner_;
    }

    function rename(string calldata text) external {
        name = text;
    }

    function excuse(string calldata text) external {
        reason = text;
    }

    function post(string calldata text) external {
        emit Note(text);
    }

    function status() external view {
        revert(reason);
    }

    /// Pays an address that is in no calldata and no event.
    function register() external payable {
        owner.transfer(msg.value);
    }
}
